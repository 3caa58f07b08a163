//! The text of one paragraph: its runs, symbols, equations and form fields.

use super::styles::{Format, Styles};
use crate::extract::left_out::Reason;
use crate::extract::office::drawing;
use crate::extract::pen::{Pen, Text};
use crate::extract::symbols::{SymbolFont, tick};
use crate::extract::xml::Node;

#[derive(Default)]
pub(super) struct Runs<'x> {
    pub text: Text,
    /// Whether any of it is not bold.
    pub has_plain_text: bool,
    /// The drawings and objects that are anchored in it.
    pub drawings: Vec<Node<'x>>,
    /// For each field that is open, whether its instruction is being given, which can hold other fields.
    fields: Vec<bool>,
}

impl<'x> Runs<'x> {
    /// Takes in what `node` holds. `format` is its paragraph's.
    pub fn read(&mut self, node: Node<'x>, format: Format, styles: &Styles, pen: &mut Pen) {
        for child in node.children() {
            match child.name() {
                "r" => {
                    let own = styles.format(child.at("rPr"), "rStyle").over(format);
                    self.run(child, own, styles, pen);
                }
                "del" | "moveFrom" => {
                    pen.leave_out(Reason::Struck, &(child.texts("delText") + &child.texts("t")))
                }
                "oMath" | "oMathPara" => {
                    drawing::equation(child, &mut self.text, pen);
                    self.has_plain_text = true;
                }
                "pPr" | "sdtPr" | "Fallback" => {}
                _ => self.read(child, format, styles, pen),
            }
        }
    }

    fn run(&mut self, run: Node<'x>, format: Format, styles: &Styles, pen: &mut Pen) {
        for child in run.children() {
            let text = match child.name() {
                "t" => match format.font.flatten() {
                    Some(font) => child.text().chars().map(|own| font.shown(own)).collect(),
                    None => child.text(),
                },
                "tab" | "ptab" | "br" | "cr" => " ".into(),
                "noBreakHyphen" => "-".into(),
                "sym" => symbol(child).to_string().into(),
                "fldChar" => self.field(child).into(),
                "drawing" | "pict" | "object" if format.is_hidden != Some(true) => {
                    self.drawings.push(child);
                    continue;
                }
                "AlternateContent" => {
                    child.children().take(1).for_each(|choice| self.run(choice, format, styles, pen));
                    continue;
                }
                // The small readings above Japanese words are left out.
                "ruby" => {
                    child.named("rubyBase").for_each(|base| self.read(base, format, styles, pen));
                    continue;
                }
                _ => continue,
            };
            if format.is_struck == Some(true) {
                pen.leave_out(Reason::Struck, &text);
            } else if format.is_hidden == Some(true)
                || (format.is_white == Some(true) && format.is_shaded.is_none())
                || (child.name() == "t" && self.fields.last() == Some(&true))
            {
                pen.leave_out(Reason::Hidden, &text);
            } else if !text.is_empty() {
                self.has_plain_text |= format.is_bold != Some(true) && !text.trim().is_empty();
                self.text.push(&text, format.is_raised == Some(true));
            }
        }
    }

    /// What a form's box or list shows. Any other field stores its result as text.
    fn field(&mut self, mark: Node<'_>) -> String {
        match &*mark.attribute("fldCharType").unwrap_or_default() {
            "begin" => self.fields.push(true),
            "separate" => {
                self.fields.last_mut().into_iter().for_each(|is_instructing| *is_instructing = false)
            }
            _ => drop(self.fields.pop()),
        }
        if let Some(own) = mark.at("ffData/checkBox") {
            return tick(own.at("checked").or(own.at("default")).is_some_and(Node::is_on)).into();
        }
        let Some(list) = mark.at("ffData/ddList") else { return String::new() };
        let chosen = list.at("result").or(list.at("default")).and_then(|own| own.number("val")).unwrap_or(0);
        list.named("listEntry").nth(chosen).map(Node::value).unwrap_or_default().into()
    }
}

/// A character that was inserted from another font.
fn symbol(element: Node<'_>) -> char {
    let code = element.attribute("char").and_then(|code| u32::from_str_radix(&code, 16).ok());
    match (code.and_then(char::from_u32), element.attribute("font").and_then(|name| SymbolFont::named(&name)))
    {
        (Some(character), Some(font)) => font.shown(character),
        (Some(character @ ' '..'\u{e000}'), None) => character,
        _ => char::REPLACEMENT_CHARACTER,
    }
}
