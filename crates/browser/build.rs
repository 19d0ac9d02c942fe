fn main() {
    trodden_page_scripts::build_isolated("page/main.ts", "page.js");
    trodden_page_scripts::build_isolated("page/explore/main.ts", "explorer.js");
    trodden_page_scripts::build_isolated("page/agent/main.ts", "agent.js");
    trodden_page_scripts::build_isolated("page/records/main.ts", "records.js");
    trodden_page_scripts::build_isolated("page/accessibility/main.ts", "accessibility.js");
    trodden_page_scripts::build_isolated("page/video/sighting.ts", "sighting.js");
    trodden_page_scripts::build("page/video/encoder.ts", "encoder.js");
    trodden_page_scripts::build("page/socket_mock.ts", "socket_mock.js");
    trodden_page_scripts::build("page/tap/main.ts", "tap.js");
    trodden_page_scripts::build("page/watch/main.ts", "watch.js");
    trodden_page_scripts::build("page/fixed.ts", "fixed.js");
    trodden_page_scripts::build_isolated("page/recorder/main.ts", "recorder.js");
    trodden_page_scripts::build("page/recorder/hooks.ts", "hooks.js");
    trodden_page_scripts::build("page/firefox/main.ts", "firefox.js");
    trodden_page_scripts::build("page/firefox/hooks.ts", "firefox_hooks.js");
    trodden_page_scripts::build("page/firefox/restrictions.ts", "firefox_restrictions.js");
}
