use png::{BitDepth, ColorType, Encoder};

use super::{assert_refused, assert_says, grid, load};

/// One row of three pixels. The indexed colours are black, white and a clear black.
fn image(colour: ColorType, depth: BitDepth, row: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 3, 1);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    if colour == ColorType::Indexed {
        encoder.set_palette(vec![0, 0, 0, 255, 255, 255, 0, 0, 0]);
        encoder.set_trns(vec![255, 255, 0]);
    }
    encoder.write_header().unwrap().write_image_data(row).unwrap();
    bytes
}

#[test]
fn dark_is_wall_in_every_form_and_clear_is_not() {
    use {BitDepth::*, ColorType::*};
    let forms: [(_, _, &[u8]); 7] = [
        (Grayscale, One, &[0b0110_0000]),
        (Grayscale, Eight, &[127, 128, 255]),
        (Grayscale, Sixteen, &[0x7f, 0xff, 0x80, 0, 0xff, 0]),
        (GrayscaleAlpha, Eight, &[0, 255, 255, 255, 0, 0]),
        (Indexed, Two, &[0b0001_1000]),
        (Rgb, Eight, &[0, 0, 255, 0, 255, 0, 255, 255, 255]),
        (Rgba, Sixteen, &[[0, 0, 0, 0, 0, 0, 255, 255], [255; 8], [0; 8]].concat()),
    ];
    for (colour, depth, row) in forms {
        let world = load("", &[("map.png", image(colour, depth, row))]).unwrap();
        assert_eq!(grid(&world), "#..", "{colour:?} {depth:?}");
    }
}

#[test]
fn an_interlaced_image_is_put_together() {
    // The passes of a 3 × 1 image hold its pixels 0, 2 and 1, each after a byte for the filter.
    let mut passes = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut passes, &[0, 255, 0, 255, 0, 0]).unwrap();
    let (mut bytes, mut info) = (Vec::new(), png::Info::with_size(3, 1));
    info.interlaced = true;
    let mut writer = Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &passes.finish().unwrap()).unwrap();
    drop(writer);
    assert_eq!(grid(&load("", &[("map.png", bytes)]).unwrap()), ".#.");
}

#[test]
fn a_palette_gives_colours_their_terrain() {
    let row = [0, 0, 255, 255, 9, 9, 9, 0, 1, 2, 3, 255];
    let files = [("map.png", image(ColorType::Rgba, BitDepth::Eight, &row))];
    let world = load("palette = { '#00F' = 'water', transparent = 'swamp' }", &files).unwrap();
    assert_eq!(grid(&world), "WS#");
    assert_says(world.warnings(), "the palette lacks: #010203");
    let unused = load("palette.'#f00' = 'water'", &files);
    assert_refused(unused, "the colours are `transparent`, `#0000ff`, `#010203`");
    let solid = [("map.png", image(ColorType::Grayscale, BitDepth::Eight, &[0, 0, 9]))];
    assert_refused(load("", &solid), "no walkable cell");
    assert_refused(load("", &solid), "the colours are `#000000`, `#090909`");
    assert_refused(load("palette.blue = 'water'", &files), "`blue` is not a colour");
    assert_refused(load("walls = ['A']", &files), "`walls` is only for Tiled and LDtk");
}
