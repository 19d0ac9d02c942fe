//! Comparisons of pictures that are drawn here.

use image::Rgb;
use trodden_page_model::LayoutBox;

use crate::*;

const WHITE: [u8; 3] = [255; 3];

/// A white page with boxes on it. Those that have a name are in its layout too.
fn page(boxes: &[(&str, [i32; 4], [u8; 3])]) -> Picture {
    let colour_at = |x: u32, y: u32| {
        let pixel = Rect::from([x as i32, y as i32, 1, 1]);
        Rgb(boxes.iter().rfind(|(_, area, _)| Rect::from(*area).holds(pixel)).map_or(WHITE, |it| it.2))
    };
    let mut png = Cursor::new(Vec::new());
    RgbImage::from_fn(200, 120, colour_at).write_to(&mut png, ImageFormat::Png).unwrap();
    let piece = |(what, area, [red, green, blue]): &(&str, [i32; 4], [u8; 3])| LayoutBox {
        tag: (*what).into(),
        what: (*what).into(),
        area: (*area).into(),
        background: format!("#{red:02x}{green:02x}{blue:02x}"),
        ..LayoutBox::default()
    };
    let pieces = boxes.iter().filter(|it| !it.0.is_empty()).map(piece).collect();
    Picture { png: png.into_inner(), layout: Layout { width: 200, pieces, ..Layout::default() } }
}

fn told(old: &Picture, new: &Picture) -> Vec<String> {
    let findings = compare(old, new).unwrap().map(|diff| diff.findings).unwrap_or_default();
    findings.into_iter().map(|finding| finding.description).collect()
}

fn masked(mut picture: Picture, covers: &[[i32; 4]]) -> Picture {
    picture.layout.masks.insert("time".into(), covers.iter().copied().map(Rect::from).collect());
    picture
}

#[test]
fn a_near_colour_is_caught_and_rounding_is_not() {
    let header = |name, colour| page(&[(name, [0, 0, 200, 30], colour)]);
    let old = header("banner", [0x41, 0x76, 0x90]);
    assert_eq!(told(&old, &header("banner", [0x5a, 0x8f, 0xa9])), ["banner: background #417690 → #5a8fa9"]);
    let unnamed = header("", [0x41, 0x76, 0x90]);
    assert_eq!(told(&unnamed, &header("", [0x45, 0x76, 0x90])), ["the page: looks different in 200×29 at 0, 0"]);
    assert_eq!(told(&unnamed, &header("", [0x43, 0x75, 0x91])), [""; 0]);
}

#[test]
fn one_pixel_and_a_pale_hairline_are_caught() {
    assert_eq!(told(&page(&[]), &page(&[("", [7, 9, 1, 1], [200; 3])])), ["the page: looks different in 1×1 at 7, 9"]);
    assert_eq!(
        told(&page(&[("", [7, 9, 50, 1], [238; 3])]), &page(&[])),
        ["the page: looks different in 50×1 at 7, 9"]
    );
}

#[test]
fn an_edge_may_be_smoothed_otherwise_but_not_move() {
    let stroke = |fringe: u8| page(&[("", [10, 10, 2, 12], [0; 3]), ("", [12, 10, 1, 12], [fringe; 3])]);
    assert_eq!(told(&stroke(190), &stroke(130)), [""; 0]);
    assert_eq!(told(&stroke(255), &stroke(0)).len(), 1);
}

#[test]
fn a_faint_change_counts_if_the_layout_bears_it_out() {
    let stroke = |name, ink: u8| page(&[(name, [10, 10, 1, 12], [ink; 3])]);
    assert_eq!(told(&stroke("", 0x33), &stroke("", 0x44)), [""; 0]);
    assert_eq!(told(&stroke("rule", 0x33), &stroke("rule", 0x44)), ["rule: background #333333 → #444444"]);
}

#[test]
fn a_change_in_the_layout_that_does_not_show_is_none() {
    let behind = |colour| page(&[("card", [10, 10, 20, 20], colour), ("dialog", [0, 0, 99, 99], [9; 3])]);
    assert_eq!(told(&behind([255, 0, 0]), &behind([0, 255, 0])), [""; 0]);
}

#[test]
fn content_that_is_pushed_down_is_one_shift() {
    let rows = |top: i32| {
        ["a", "b", "c", "d", "e"].into_iter().zip(0..).map(move |(name, at)| (name, [5, top + 25 * at, 90, 10], [0; 3]))
    };
    let pushed: Vec<_> = [("alert", [5, 0, 150, 20], [255, 200, 0])].into_iter().chain(rows(30).take(4)).collect();
    let (old, new) = (page(&rows(0).collect::<Vec<_>>()), page(&pushed));
    assert_eq!(told(&old, &new), ["alert: new", "a, b and 2 more: moved down 30px"]);
    assert_eq!(told(&new, &old), ["alert: gone", "a, b and 2 more: moved up 30px"]);
}

#[test]
fn a_box_that_only_makes_room_is_not_told() {
    let card =
        |grown: i32| page(&[("card", [0, 0, 100, 50 + grown], [230; 3]), ("button", [9, 9, 40, 20 + grown], [0; 3])]);
    assert_eq!(told(&card(0), &card(30)), ["button: size 40×20 → 40×50"]);
}

#[test]
fn a_cover_may_vary_in_width_but_not_come_go_or_spread() {
    let cover = |area| masked(page(&[("", area, [68; 3])]), &[area]);
    let old = cover([10, 10, 40, 12]);
    assert_eq!(told(&old, &cover([10, 10, 47, 12])), [""; 0]);
    assert_eq!(told(&old, &cover([0, 0, 200, 120])).len(), 1);
    assert_eq!(told(&old, &masked(page(&[]), &[])).len(), 1);
    assert_eq!(told(&masked(page(&[]), &[]), &old).len(), 1);
    assert_eq!(told(&page(&[("time", [10, 10, 47, 12], [0; 3])]), &old), [""; 0]);
}

#[test]
fn another_flows_secret_is_passed_over_only_where_the_baseline_shows_a_cover() {
    let with_secret = |colour| {
        let mut picture = page(&[("", [10, 10, 40, 12], colour)]);
        picture.layout.other_secrets.push([10, 10, 40, 12].into());
        picture
    };
    assert_eq!(told(&with_secret([0x44; 3]), &page(&[])), [""; 0]);
    assert_eq!(told(&with_secret([0, 0, 255]), &page(&[])).len(), 1);
}

#[test]
fn a_picture_that_only_grows_differs() {
    let mut png = Cursor::new(Vec::new());
    RgbImage::from_pixel(200, 121, Rgb(WHITE)).write_to(&mut png, ImageFormat::Png).unwrap();
    let taller = Picture { png: png.into_inner(), ..page(&[]) };
    assert_eq!(told(&page(&[]), &taller), ["the picture's size 200×120 → 200×121"]);
    assert_eq!(decode(&compare(&taller, &page(&[])).unwrap().unwrap().to_png()).unwrap().dimensions(), (200, 121));
}

#[test]
fn a_layout_is_read_back_only_beside_its_own_picture() {
    let Picture { png, layout } = masked(page(&[("a", [1, 2, 3, 4], [0; 3])]), &[[5, 6, 7, 8]]);
    let json = layout.to_json(&png);
    assert_eq!(Layout::from_json(json.as_bytes(), &png), Some(layout));
    assert_eq!(Layout::from_json(json.as_bytes(), &page(&[]).png), None);
}
