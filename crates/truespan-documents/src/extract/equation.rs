//! An equation on one line, as a person would type it: `2 1/2`, `(a+b)/c`, `πr²`. It comes as MathML, or as
//! Office's own markup (ECMA-376, part 1, section 22.1).

use super::raised;
use super::xml::Node;

/// What stands where an equation cannot be read.
pub(super) const MARK: &str = "[equation]";
/// Each level copies the text of those within it.
const DEEPEST: usize = 64;

/// `None` if it has a layout that is not known here.
pub(super) fn linear(equation: Node<'_>) -> Option<String> {
    let text = part(equation, 0)?;
    // MathML has characters for a product and a function that are not written out.
    Some(text.replace('\u{2061}', " ").replace(['\u{2062}', '\u{2063}', '\u{2064}', '\u{200b}'], ""))
}

/// It starts and ends with a space, which keeps it from the digits beside it.
pub(super) fn fraction(above: &str, below: &str) -> String {
    format!(" {}/{} ", grouped(above), grouped(below))
}

fn grouped(text: &str) -> String {
    let text = text.trim();
    let is_one = text.chars().count() <= 1
        || text.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
        || text.chars().all(char::is_alphabetic)
        || (text.starts_with('(') && text.find(')') == Some(text.len() - 1));
    if is_one { text.into() } else { format!("({text})") }
}

fn scripted(base: &str, lower: &str, upper: &str) -> String {
    let (base, lower, upper) = (base.trim(), lower.trim(), upper.trim());
    let mut text = if base.contains('/') { grouped(base) } else { base.into() };
    if !lower.is_empty() {
        text = format!("{text}_{}", grouped(lower));
    }
    if upper.chars().all(|c| c.is_ascii_digit() || "-−′'∘°".contains(c)) {
        text += &raised::raise(upper);
    } else {
        text = format!("{text}^{}", grouped(upper));
    }
    if text.ends_with(|c: char| c.is_ascii_alphanumeric()) { text + " " } else { text }
}

fn part(node: Node<'_>, depth: usize) -> Option<String> {
    if depth > DEEPEST {
        return None;
    }
    let inner = |child: Node<'_>| part(child, depth + 1);
    let named = |name| node.at(name).map_or(Some(String::new()), inner);
    let nth = |position| node.children().nth(position).map_or(Some(String::new()), inner);
    let joined = |glue: &str| {
        let children = node.children().filter(|child| !child.name().ends_with("Pr"));
        Some(
            children
                .map(|child| Some(inner(child)?.trim().to_owned()))
                .collect::<Option<Vec<_>>>()?
                .join(glue),
        )
    };
    let setting = |path, usual: &str| node.at(path).map_or(usual.into(), |own| own.value().into_owned());
    let attribute = |name, usual: &str| node.attribute(name).map_or(usual.into(), String::from);
    let is_barless = setting("fPr/type", "") == "noBar" || attribute("linethickness", "1").starts_with('0');
    Some(match node.name() {
        "t" | "mi" | "mn" | "mo" | "mtext" | "ms" => node.text().into(),
        "mspace" => " ".into(),
        "r" if node.at("rPr/strike").or(node.at("rPr/vanish")).is_some_and(Node::is_on) => String::new(),
        "f" | "mfrac" if is_barless => return None,
        "f" => fraction(&named("num")?, &named("den")?),
        "mfrac" => fraction(&nth(0)?, &nth(1)?),
        "sSub" | "sSup" | "sSubSup" => scripted(&named("e")?, &named("sub")?, &named("sup")?),
        "sPre" => scripted("", &named("sub")?, &named("sup")?) + &named("e")?,
        "limLow" => scripted(&named("e")?, &named("lim")?, ""),
        "limUpp" => scripted(&named("e")?, "", &named("lim")?),
        "msub" | "munder" => scripted(&nth(0)?, &nth(1)?, ""),
        "msup" | "mover" => scripted(&nth(0)?, "", &nth(1)?),
        "msubsup" | "munderover" => scripted(&nth(0)?, &nth(1)?, &nth(2)?),
        "nary" => scripted(&setting("naryPr/chr", "∫"), &named("sub")?, &named("sup")?) + " " + &named("e")?,
        "rad" => format!(" {}√{} ", raised::raise(&named("deg")?), grouped(&named("e")?)),
        "mroot" => format!(" {}√{} ", raised::raise(&nth(1)?), grouped(&nth(0)?)),
        "msqrt" => format!("√{} ", grouped(&joined("")?)),
        "d" => {
            setting("dPr/begChr", "(") + &joined(&setting("dPr/sepChr", "|"))? + &setting("dPr/endChr", ")")
        }
        "mfenced" => attribute("open", "(") + &joined(", ")? + &attribute("close", ")"),
        "func" => format!(" {} {}", named("fName")?.trim(), named("e")?),
        "acc" => named("e")? + &setting("accPr/chr", "\u{302}"),
        "bar" => grouped(&named("e")?) + "\u{305}",
        "m" | "eqArr" | "mtable" | "oMathPara" => joined("; ")?,
        "mr" | "mtr" => joined(", ")?,
        "semantics" => nth(0)?,
        "del" | "moveFrom" | "phant" | "mphantom" | "annotation" => String::new(),
        name if name.ends_with("Pr") => String::new(),
        "mmultiscripts" | "menclose" | "mlongdiv" | "mstack" | "maction" | "merror" | "sym" => return None,
        _ if node.children().next().is_none() => node.text().into(),
        _ => node.children().map(inner).collect::<Option<_>>()?,
    })
}
