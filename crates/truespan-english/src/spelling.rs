//! Typing mistakes.

use rand::RngExt;
use rand::seq::IndexedRandom;
use truespan_core::random::Random;

const KEYBOARD: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];
/// Mistypes one letter after the first: "mill" can become "mlil", "mll", "miill" or "moll". The word needs
/// three letters or more.
pub fn slip(word: &str, random: &mut Random) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    let at = random.random_range(1..letters.len() - 1);
    match random.random_range(0..4) {
        0 => letters.swap(at, at + 1),
        1 => drop(letters.remove(at)),
        2 => letters.insert(at, letters[at]),
        _ => {
            let pairs = KEYBOARD.iter().flat_map(|row| row.chars().zip(row.chars().skip(1)));
            let beside: Vec<char> = pairs
                .flat_map(|(a, b)| [(a, b), (b, a)])
                .filter(|pair| pair.0 == letters[at])
                .map(|pair| pair.1)
                .collect();
            letters[at] = *beside.choose(random).unwrap_or(&letters[at]);
        }
    }
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cases::{check, random};

    #[test]
    fn a_slip_is_one_of_four_kinds() {
        let rule = |text: &str| {
            let mut random = random();
            let slips: std::collections::BTreeSet<_> = (0..200).map(|_| slip(text, &mut random)).collect();
            Vec::from_iter(slips).join(" ")
        };
        let cases = [("map", "maap mp mpa msp"), ("öde", "ödde öe öed öfe öse")];
        check(rule, &cases);
    }
}
