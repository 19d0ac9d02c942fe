fn main() {
    trodden_page_scripts::build("node/preload.ts", "preload.js");
    trodden_page_scripts::build_isolated("page/look.ts", "look.js");
}
