fn main() {
    trodden_page_scripts::build("page/slider.ts", "slider.js");
}
