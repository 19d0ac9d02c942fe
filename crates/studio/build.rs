fn main() {
    trodden_page_scripts::build("page/main.ts", "studio.js");
}
