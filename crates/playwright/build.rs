fn main() {
    trodden_page_scripts::build("node/preload.ts", "preload.js");
    trodden_page_scripts::build_isolated("page/prove.ts", "prove.js");
    trodden_page_scripts::build_isolated("page/heal.ts", "heal.js");
}
