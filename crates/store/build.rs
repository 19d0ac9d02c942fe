fn main() {
    trodden_page_scripts::build("page/slider.ts", "slider.js");
    trodden_page_scripts::build("page/viewer/main.ts", "viewer.js");
    trodden_page_scripts::build_for_frames("page/viewer/targets/engine.ts", "engine.js", "installEngine");
}
