//! The marks that a page's commands leave, in the order in which they are painted.

use hayro_interpret::font::{self, GlyphRun};
use hayro_interpret::hayro_cmap::WritingMode;
use hayro_interpret::hayro_syntax::object::{self, Dict};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, PathEl, PathSeg, Point, Rect, Shape, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, Paint, RenderContent, SoftMask, TransformExt, interpret_page,
};

use super::fonts::{Fonts, decoded, spelled};

/// A fill that is thinner than this is a rule.
const RULE: f64 = 3.0;
const SIGN: std::ops::Range<f64> = 2.0..20.0;
/// The survey admits fewer. This holds where its parser and the painter's read a file differently.
const MOST_MARKS: usize = 2_000_000;
/// A path with more parts is not looked over for holes.
const MOST_PARTS: usize = 64;

#[derive(Clone)]
pub(super) struct Glyph {
    pub text: String,
    /// The start of its baseline.
    pub origin: Point,
    /// The direction of its line, in degrees clockwise.
    pub turn: i16,
    pub advance: f64,
    pub size: f64,
    pub weight: f64,
    pub ink: Ink,
    pub is_clipped: bool,
    /// How many areas were painted before it.
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ink {
    /// It hides what is under it.
    Solid([u8; 3]),
    /// A picture, a pattern, a shape with holes, or a colour that lets another through.
    Unknown,
    None,
}

#[derive(Default)]
pub(super) struct Marks {
    pub page: Rect,
    pub glyphs: Vec<Glyph>,
    pub areas: Vec<(Rect, Ink)>,
    /// Level and upright lines.
    pub rules: Vec<Rect>,
    /// The paths and pictures that are about as small as a letter, each with whether it is only an outline.
    pub signs: Vec<(Rect, bool)>,
}

struct Painter<'f> {
    marks: Marks,
    fonts: &'f mut Fonts,
    /// The bounds of each clip within those before it, and whether they are all boxes.
    clips: Vec<(Rect, bool)>,
    /// For each open group, whether it and those around it are opaque.
    groups: Vec<bool>,
    /// For each open span, the text that stands for its glyphs, and the first of those.
    spans: Vec<Option<(String, usize)>>,
    /// An annotation's text is taken from its value, and not from how it is drawn.
    takes_text: bool,
    calls: usize,
}

impl Glyph {
    pub fn direction(&self) -> Vec2 {
        if self.turn == 0 { Vec2::new(1.0, 0.0) } else { Vec2::from_angle(f64::from(self.turn).to_radians()) }
    }

    pub fn centre(&self) -> Point {
        let along = self.direction();
        self.origin + along * self.advance / 2.0 + Vec2::new(along.y, -along.x) * 0.3 * self.size
    }

    pub fn is_space(&self) -> bool {
        self.text == " "
    }
}

pub(super) fn transform(page: &Page<'_>) -> Affine {
    page.initial_transform(true).to_kurbo()
}

pub(super) fn marks<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>, fonts: &mut Fonts) -> Marks {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let (groups, spans, calls) = Default::default();
    let marks = Marks { page: bounds, ..Marks::default() };
    let mut painter =
        Painter { marks, fonts, clips: vec![(bounds, true)], groups, spans, takes_text: true, calls };
    for render_content in [RenderContent::PAGE, RenderContent::ANNOTATIONS] {
        let settings = InterpreterSettings { render_content, ..InterpreterSettings::default() };
        interpret_page(
            page,
            &mut Context::new(transform(page), bounds, cache, page.xref(), settings),
            &mut painter,
        );
        painter.takes_text = false;
    }
    painter.marks
}

/// The bounds of each part of a path, and whether it fills them.
fn parts(path: &BezPath) -> Vec<(Rect, bool)> {
    let part = |part: &[PathEl]| {
        let bounds = part.bounding_box();
        let closed: Vec<PathEl> = part.iter().copied().chain([PathEl::ClosePath]).collect();
        (bounds, closed.as_slice().area().abs() > 0.9 * bounds.area())
    };
    let starts = |part: &&[PathEl]| matches!(part, [PathEl::MoveTo(_), _, ..]);
    path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))).filter(starts).map(part).collect()
}

/// Whether it goes round a box or a circle.
fn is_closed(path: &BezPath) -> bool {
    path.area().abs() > 0.7 * path.bounding_box().area()
}

impl Painter<'_> {
    /// The library cannot be told to stop. Unwinding ends this page, and is caught.
    fn count(&mut self, marks: usize) {
        self.calls += marks;
        if self.calls > MOST_MARKS {
            std::panic::resume_unwind(Box::new(()));
        }
    }

    fn clip(&self) -> (Rect, bool) {
        self.clips.last().copied().unwrap_or((self.marks.page, true))
    }

    fn ink(&self, props: &DrawProps<'_>) -> Ink {
        let is_opaque = props.soft_mask.is_none()
            && props.blend_mode == BlendMode::Normal
            && self.groups.last() != Some(&false);
        let Paint::Color(colour) = &props.paint else { return Ink::Unknown };
        match colour.to_rgba().to_rgba8() {
            [.., 0] => Ink::None,
            [red, green, blue, 255] if is_opaque => Ink::Solid([red, green, blue]),
            _ => Ink::Unknown,
        }
    }

    fn sign(&mut self, bounds: Rect, is_outline: bool) {
        if self.takes_text && [bounds.width(), bounds.height()].iter().all(|side| SIGN.contains(side)) {
            self.marks.signs.push((bounds, is_outline));
        }
    }

    fn area(&mut self, bounds: Rect, ink: Ink) {
        let (clip, is_box) = self.clip();
        let bounds = bounds.intersect(clip);
        match (bounds.width() > RULE, bounds.height() > RULE) {
            _ if !bounds.is_finite() || bounds.area() <= 0.0 => {}
            (true, true) => self.marks.areas.push((bounds, if is_box { ink } else { Ink::Unknown })),
            (false, false) => {}
            _ => self.marks.rules.push(bounds),
        }
    }
}

impl<'a> Device<'a> for Painter<'_> {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.count(run.glyphs().len());
        let Some(first) = run.glyphs().first().filter(|_| self.takes_text) else { return };
        let ink = if matches!(mode, DrawMode::Invisible) { Ink::None } else { self.ink(&props) };
        let (clip, start, font) = (self.clip().0, self.marks.glyphs.len(), self.fonts.of(first));
        for own in run.glyphs() {
            // A glyph is drawn in thousandths of an em.
            let [a, b, c, d, x, y] = (props.transform * own.transform()).as_coeffs();
            let width = match &**own {
                font::Glyph::Outline(own) => own.advance_width(),
                font::Glyph::Type3(own) => own.advance_width(),
            };
            let scale = a.hypot(b);
            let mut advance = f64::from(width.unwrap_or(500.0)).abs() * scale;
            let mut size = 1000.0 * (a * d - b * c).abs() / scale;
            let mut degrees = if b == 0.0 && a > 0.0 { 0.0 } else { b.atan2(a).to_degrees() };
            if run.writing_mode() == WritingMode::Vertical {
                (degrees, advance) = (degrees + 90.0, size);
            } else if matches!(&**own, font::Glyph::Type3(_)) && advance > 1.5 * size {
                // Such a font can have an em of any size.
                size = 2.0 * advance;
            }
            // A scan is never quite straight.
            let square = (degrees / 90.0).round() * 90.0;
            let turn = (if (degrees - square).abs() < 8.0 { square } else { degrees }.round() as i16)
                .rem_euclid(360);
            let (text, origin, depth) = (font.text(own), Point::new(x, y), self.marks.areas.len());
            let mut glyph =
                Glyph { text, origin, turn, advance, size, weight: 0.0, ink, is_clipped: false, depth };
            glyph.is_clipped = !clip.contains(glyph.centre());
            self.marks
                .glyphs
                .extend((origin.is_finite() && size.is_finite() && advance.is_finite()).then_some(glyph));
        }
        // An outline makes a regular font look bold.
        let weight = font.weight() * if matches!(mode, DrawMode::Stroke(_)) { 1.5 } else { 1.0 };
        self.marks.glyphs[start..].iter_mut().for_each(|glyph| glyph.weight = weight);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        self.count(1 + path.elements().len() / 8);
        let (ink, path) = (self.ink(&props), props.transform * path);
        if ink == Ink::None
            || !path.is_finite()
            || !matches!(path.elements().first(), Some(PathEl::MoveTo(_)))
        {
            return;
        }
        self.sign(path.bounding_box(), matches!(mode, DrawMode::Stroke(_)) && is_closed(&path));
        if let DrawMode::Fill(_) | DrawMode::FillAndStroke(..) = mode {
            let parts = parts(&path);
            let has_hole =
                |outer: Rect| parts.iter().filter(|(inner, _)| outer.contains_rect(*inner)).count() > 1;
            for &(bounds, is_filled) in &parts {
                self.area(
                    bounds,
                    if is_filled && parts.len() <= MOST_PARTS && !has_hole(bounds) {
                        ink
                    } else {
                        Ink::Unknown
                    },
                );
            }
        }
        if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
            let half =
                (f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt() / 2.0).max(0.1);
            for segment in path.segments() {
                let PathSeg::Line(line) = segment else { continue };
                let bounds = line.bounding_box();
                match (bounds.height() < 0.5, bounds.width() < 0.5) {
                    (true, false) => self.area(bounds.inflate(0.0, half), ink),
                    (false, true) => self.area(bounds.inflate(half, 0.0), ink),
                    _ => {}
                }
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.count(1);
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let bounds = props.transform.transform_rect_bbox(pixels);
        self.sign(bounds, false);
        self.area(bounds, Ink::Unknown);
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        self.count(1 + clip.path.elements().len() / 8);
        let (outer, is_box) = self.clip();
        self.clips.push((
            outer.intersect(clip.path.bounding_box()),
            is_box && matches!(parts(&clip.path)[..], [(_, true)]),
        ));
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend: BlendMode,
        _: bool,
        _: bool,
    ) {
        self.count(1);
        self.groups.push(
            self.groups.last() != Some(&false)
                && opacity > 0.99
                && mask.is_none()
                && blend == BlendMode::Normal,
        );
    }

    fn pop_transparency_group(&mut self) {
        self.groups.pop();
    }

    fn begin_marked_content(&mut self, _: &[u8], properties: Option<&Dict<'_>>) {
        self.count(1);
        let text = properties.and_then(|own| own.get::<object::String<'_>>(b"ActualText"));
        self.spans.push(text.map(|text| (decoded(&text), self.marks.glyphs.len())));
    }

    /// The glyphs of a ligature or a cluster become one that has its actual text.
    fn end_marked_content(&mut self) {
        let Some(Some((text, start))) = self.spans.pop() else { return };
        let Some(own @ [first, ..]) = self.marks.glyphs.get(start..) else { return };
        let (along, origin) = (first.direction(), first.origin);
        let offsets = own.iter().map(|glyph| ((glyph.origin - origin).dot(along), glyph.advance));
        let (from, to) = offsets
            .fold((0.0_f64, 0.0_f64), |(from, to), (at, advance)| (from.min(at), to.max(at + advance)));
        // A span of several lines is left as its glyphs have it.
        if own.iter().all(|glyph| (glyph.origin - origin).cross(along).abs() < first.size) {
            let text = text.chars().flat_map(spelled).collect();
            let whole = Glyph { text, origin: origin + along * from, advance: to - from, ..first.clone() };
            self.marks.glyphs.truncate(start);
            self.marks.glyphs.push(whole);
        }
    }
}
