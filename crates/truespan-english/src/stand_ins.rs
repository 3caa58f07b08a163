//! `tables/stand-ins.txt`: answers that read well in many sentences.

/// The stand-ins of one kind, such as "Lisbon" and "Denver" for `place`. A kind can also be a WordNet category.
pub fn of(kind: &str) -> Option<Vec<&'static str>> {
    let mut lines = include_str!("../tables/stand-ins.txt").lines();
    let listed = lines.find_map(|line| line.strip_prefix(kind)?.strip_prefix(": "))?;
    Some(listed.split(", ").collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, or_dash};

    #[test]
    fn each_kind_has_its_list() {
        let rule = |text: &str| or_dash(of(text).map(|all| all[..2].join(", ")));
        let cases = [("place", "Lisbon, Denver"), ("5", "the red fox, the barn owl"), ("first", "-")];
        check(rule, &cases);
    }
}
