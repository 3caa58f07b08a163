//! Slides as an audience sees them, each as a page under its title.

use super::drawing;
use super::package::{Package, Part};
use crate::extract::flow::{Flow, Group};
use crate::extract::left_out::Reason;
use crate::extract::pen::{Pen, Text};
use crate::extract::unreadable::Unreadable;
use crate::extract::xml::Node;

struct Slide<'a, 'p> {
    part: &'a Part,
    package: &'a mut Package<'p>,
    pen: &'a mut Pen,
    /// The width and the height.
    size: [i64; 2],
}

pub(in crate::extract) fn read(bytes: &[u8], flow: Flow, most_bytes: u64) -> Result<Flow, Unreadable> {
    let (mut package, main) = Package::open(bytes, most_bytes, "PowerPoint", "presentation")?;
    let (root, mut pen) = (main.xml.root(), Pen::new(flow));
    let size = pair(root.at("sldSz"), ["cx", "cy"]).unwrap_or([i64::MAX; 2]);
    for (number, listed) in root.at("sldIdLst").into_iter().flat_map(Node::children).enumerate() {
        pen.turn_to(number + 1);
        pen.flow.leave_headings();
        let part = package.part(main.target(listed, "id").unwrap_or(""))?;
        let slide = part.xml.root();
        match slide.at("cSld/spTree") {
            None => pen.leave_out(Reason::FailedPage, ""),
            Some(_) if slide.attribute("show").is_some() && !slide.has("show") => {
                pen.leave_out(Reason::Hidden, &slide.texts("t"))
            }
            Some(shapes) => {
                Slide { part: &part, package: &mut package, pen: &mut pen, size }.write(shapes)?
            }
        }
        if let Some(notes) = part.of_type("notesSlide") {
            pen.leave_out(Reason::Comment, &package.xml(notes)?.root().texts("t"));
        }
    }
    Ok(pen.flow)
}

fn pair(node: Option<Node<'_>>, names: [&str; 2]) -> Option<[i64; 2]> {
    let [first, second] = names.map(|name| node?.attribute(name)?.parse().ok());
    Some([first?, second?])
}

/// What a shape stands for in the slide's layout, if anything.
fn role(shape: Node<'_>) -> Option<String> {
    Some(shape.at("nvSpPr/nvPr/ph")?.attribute("type").unwrap_or("body".into()).into())
}

fn is_title(shape: Node<'_>) -> bool {
    role(shape).is_some_and(|role| ["title", "ctrTitle"].contains(&&*role))
}

impl Slide<'_, '_> {
    fn write(&mut self, shapes: Node<'_>) -> Result<(), Unreadable> {
        let mut title = Text::default();
        for paragraph in shapes.children().filter(|&shape| is_title(shape)).flat_map(|shape| shape.all("p")) {
            drawing::runs(paragraph, &mut title, self.pen);
            title.push(" ", false);
        }
        self.pen.paragraph(&title, Some(Group::Heading(1)));
        for shape in shapes.children().filter(|&shape| !is_title(shape)) {
            if self.is_beside_the_slide(shape) {
                self.pen.leave_out(Reason::Hidden, &shape.texts("t"));
            } else {
                self.shape(shape)?;
            }
        }
        Ok(())
    }

    /// Authors park what they no longer show there.
    fn is_beside_the_slide(&self, shape: Node<'_>) -> bool {
        let frame = ["spPr/xfrm", "grpSpPr/xfrm", "xfrm"].iter().find_map(|path| shape.at(path));
        let corner = pair(frame.and_then(|frame| frame.at("off")), ["x", "y"]);
        let extent = pair(frame.and_then(|frame| frame.at("ext")), ["cx", "cy"]);
        corner.zip(extent).is_some_and(|(corner, extent)| {
            (0..2)
                .any(|axis| corner[axis] >= self.size[axis] || corner[axis].saturating_add(extent[axis]) < 0)
        })
    }

    fn shape(&mut self, shape: Node<'_>) -> Result<(), Unreadable> {
        let is_hidden =
            shape.children().next().and_then(|own| own.at("cNvPr")).is_some_and(|own| own.has("hidden"));
        match (shape.name(), role(shape).as_deref()) {
            _ if is_hidden => self.pen.leave_out(Reason::Hidden, &shape.texts("t")),
            ("sp", Some("sldNum" | "dt" | "ftr")) => self.pen.leave_out(Reason::Running, &shape.texts("t")),
            ("sp", Some("body")) if shape.all("p").nth(1).is_some() => {
                self.pen.flow.open();
                drawing::paragraphs(shape, Some(Group::Item), self.pen);
                self.pen.flow.close(Group::List);
            }
            ("sp", _) => drawing::paragraphs(shape, None, self.pen),
            ("pic", _) => self.pen.leave_out(Reason::Picture, ""),
            ("graphicFrame", _) => {
                for data in shape.all("graphicData") {
                    drawing::graphic(data, self.part, self.package, self.pen)?;
                }
            }
            ("grpSp" | "Choice", _) => shape.children().try_for_each(|own| self.shape(own))?,
            ("AlternateContent", _) => shape.children().take(1).try_for_each(|own| self.shape(own))?,
            _ => {}
        }
        Ok(())
    }
}
