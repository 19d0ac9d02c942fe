//! A WebM file with one VP8 track, and the index that lets a player seek in it. RFC 9559 names the elements.

use trodden_flow::Size;

const INFO: u32 = 0x1549_A966;
const TRACKS: u32 = 0x1654_AE6B;
const CUES: u32 = 0x1C53_BB6B;
const TRACK_NUMBER: u64 = 1;

/// One encoded frame.
pub(super) struct Packet {
    pub millis: u64,
    pub is_key: bool,
    pub data: Vec<u8>,
}

pub(super) fn write(size: Size, millis: u64, packets: &[Packet]) -> Vec<u8> {
    let (info, tracks) = (info(millis), tracks(size));
    // Numbers have a fixed width, so a part's length does not depend on the places that it holds.
    let info_at = seek_head([0; 3]).len();
    let (tracks_at, cues_at) = (info_at + info.len(), info_at + info.len() + tracks.len());
    let clusters = Vec::from_iter(packets.iter().map(cluster));
    let cues = |mut at: usize| {
        let mut points = Vec::new();
        for (packet, cluster) in packets.iter().zip(&clusters) {
            points.extend(packet.is_key.then(|| cue_point(packet.millis, at)));
            at += cluster.len();
        }
        parent(CUES, &points)
    };
    let cues = cues(cues_at + cues(0).len());
    [header(), segment(&[seek_head([info_at, tracks_at, cues_at]), info, tracks, cues, clusters.concat()])].concat()
}

fn header() -> Vec<u8> {
    let (doc_type, version, read_version) = (element(0x4282, b"webm"), number(0x4287, 2), number(0x4285, 2));
    parent(0x1A45_DFA3, &[doc_type, version, read_version])
}

fn segment(parts: &[Vec<u8>]) -> Vec<u8> {
    parent(0x1853_8067, parts)
}

fn seek_head(places: [usize; 3]) -> Vec<u8> {
    let seek =
        |(id, at): (u32, usize)| parent(0x4DBB, &[element(0x53AB, &id.to_be_bytes()), number(0x53AC, at as u64)]);
    parent(0x114D_9B74, &Vec::from_iter([INFO, TRACKS, CUES].into_iter().zip(places).map(seek)))
}

fn info(millis: u64) -> Vec<u8> {
    let (nanos_per_tick, duration) = (number(0x2A_D7B1, 1_000_000), element(0x4489, &(millis as f64).to_be_bytes()));
    let (muxing_app, writing_app) = (element(0x4D80, b"Trodden"), element(0x5741, b"Trodden"));
    parent(INFO, &[nanos_per_tick, duration, muxing_app, writing_app])
}

fn tracks(Size { width, height }: Size) -> Vec<u8> {
    let (track, uid) = (number(0xD7, TRACK_NUMBER), number(0x73C5, TRACK_NUMBER));
    let (is_video, codec) = (number(0x83, 1), element(0x86, b"V_VP8"));
    let pixels = parent(0xE0, &[number(0xB0, width.into()), number(0xBA, height.into())]);
    parent(TRACKS, &[parent(0xAE, &[track, uid, is_video, codec, pixels])])
}

fn cue_point(millis: u64, cluster_at: usize) -> Vec<u8> {
    let place = parent(0xB7, &[number(0xF7, TRACK_NUMBER), number(0xF1, cluster_at as u64)]);
    parent(0xBB, &[number(0xB3, millis), place])
}

/// Each frame has its own, since a block can be at most 32 seconds into one, and a page may be still for longer.
fn cluster(packet: &Packet) -> Vec<u8> {
    let head = [0x80 | TRACK_NUMBER as u8, 0, 0, if packet.is_key { 0x80 } else { 0 }];
    let (timestamp, block) = (number(0xE7, packet.millis), element(0xA3, &[&head[..], &packet.data].concat()));
    parent(0x1F43_B675, &[timestamp, block])
}

fn parent(id: u32, children: &[Vec<u8>]) -> Vec<u8> {
    element(id, &children.concat())
}

fn number(id: u32, value: u64) -> Vec<u8> {
    element(id, &value.to_be_bytes())
}

fn element(id: u32, content: &[u8]) -> Vec<u8> {
    let length = (1 << 56 | content.len() as u64).to_be_bytes();
    [&id.to_be_bytes()[id.leading_zeros() as usize / 8..], &length, content].concat()
}
