//! The rules of a page, and the cells that they draw.

use hayro_interpret::kurbo::Rect;

use super::pieces::Piece;
use crate::extract::table::MOST_COLUMNS;

/// Rules that are nearer than this meet, or are one.
const NEAR: f64 = 2.5;
/// A page with more rules of one direction is a drawing. They are not looked at.
const MOST_RULES: usize = 2000;

/// Those that go on from one another are joined.
#[derive(Default)]
pub(super) struct Rules {
    pub level: Vec<Rect>,
    /// From left to right.
    upright: Vec<Rect>,
}

/// Rules that meet, as the edges of columns and rows.
pub(super) struct Grid<'a> {
    pub columns: Vec<f64>,
    pub rows: Vec<f64>,
    rules: &'a Rules,
}

fn flipped(rule: Rect) -> Rect {
    Rect::new(rule.y0, rule.x0, rule.y1, rule.x1)
}

/// Level rules, from the top down.
fn joined(mut rules: Vec<Rect>) -> Vec<Rect> {
    rules.sort_by(|a, b| a.center().y.total_cmp(&b.center().y));
    let mut all = Vec::<Rect>::new();
    for line in rules.chunk_by_mut(|a, b| b.center().y - a.center().y < 0.4) {
        line.sort_by(|a, b| a.x0.total_cmp(&b.x0));
        let first = all.len();
        for &rule in &*line {
            match all[first..].last_mut().filter(|last| rule.x0 < last.x1 + NEAR) {
                Some(last) => last.x1 = last.x1.max(rule.x1),
                None => all.push(rule),
            }
        }
    }
    all.sort_by(|a, b| a.y0.total_cmp(&b.y0));
    if all.len() > MOST_RULES { Vec::new() } else { all }
}

fn edges(all: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut all: Vec<f64> = all.collect();
    all.sort_by(f64::total_cmp);
    all.chunk_by(|a, b| b - a < 2.0 * NEAR).map(|own| (own[0] + own[own.len() - 1]) / 2.0).collect()
}

impl Rules {
    pub fn of(all: &[Rect]) -> Self {
        let (level, upright): (Vec<Rect>, Vec<Rect>) =
            all.iter().partition(|rule| rule.width() > rule.height());
        let upright = joined(upright.into_iter().map(flipped).collect()).into_iter().map(flipped).collect();
        Self { level: joined(level), upright }
    }

    /// Whether an upright rule stands between `left` and `right`, at the height `y`.
    pub fn parts(&self, left: f64, right: f64, y: f64) -> bool {
        let first = self.upright.partition_point(|rule| rule.x0 < left - NEAR);
        let mut near = self.upright[first..].iter().take_while(|rule| rule.x0 <= right);
        near.any(|rule| rule.x1 >= left && (rule.y0..rule.y1).contains(&y))
    }

    /// The smallest first, since one can lie within another.
    pub fn grids(&self) -> Vec<Grid<'_>> {
        let (mut level, mut upright, mut grids) = (self.level.clone(), self.upright.clone(), Vec::new());
        while let Some(first) = upright.pop() {
            let (mut found, mut next) = (vec![first], 0);
            while let Some(reach) = found.get(next).map(|rule| rule.inflate(NEAR, NEAR)) {
                let crossing =
                    if found[next].width() > found[next].height() { &mut upright } else { &mut level };
                found.extend(crossing.extract_if(.., |rule| rule.overlaps(reach)));
                next += 1;
            }
            let whole = found.iter().fold(first, |all, rule| all.union(*rule));
            let (across, down): (Vec<Rect>, Vec<Rect>) =
                found.iter().partition(|rule| rule.width() > rule.height());
            let columns = edges(down.iter().map(|rule| rule.center().x).chain([whole.x0, whole.x1]));
            let rows = edges(across.iter().map(|rule| rule.center().y).chain([whole.y0, whole.y1]));
            if (3..MOST_COLUMNS).contains(&columns.len()) && (2..MOST_COLUMNS).contains(&rows.len()) {
                grids.push((whole.area(), Grid { columns, rows, rules: self }));
            }
        }
        grids.sort_by(|a, b| a.0.total_cmp(&b.0));
        grids.into_iter().map(|(_, grid)| grid).collect()
    }
}

impl Grid<'_> {
    /// The first row of the cell that a piece stands in, and its first and last column.
    pub fn cell_of(&self, piece: &Piece) -> Option<(usize, [usize; 2])> {
        let within = |edges: &[f64], at: f64| {
            edges.partition_point(|&edge| edge < at).checked_sub(1).filter(|own| own + 1 < edges.len())
        };
        let (x, y) =
            (piece.left + (piece.right - piece.left).min(piece.size) / 2.0, piece.y - 0.3 * piece.size);
        let (column, row) = (within(&self.columns, x)?, within(&self.rows, y)?);
        Some(((0..=row).rfind(|&row| row == 0 || self.is_closed_above(row, column))?, self.span(row, column)))
    }

    /// The first and the last column that no rule parts from this one.
    pub fn span(&self, row: usize, column: usize) -> [usize; 2] {
        let y = (self.rows[row] + self.rows[row + 1]) / 2.0;
        let is_wall =
            |&edge: &usize| self.rules.parts(self.columns[edge] - NEAR, self.columns[edge] + NEAR, y);
        let last = self.columns.len() - 1;
        [(1..=column).rfind(is_wall).unwrap_or(0), (column + 1..last).find(is_wall).unwrap_or(last) - 1]
    }

    pub fn is_closed_above(&self, row: usize, column: usize) -> bool {
        let (x, y, level) =
            ((self.columns[column] + self.columns[column + 1]) / 2.0, self.rows[row], &self.rules.level);
        let first = level.partition_point(|rule| rule.y0 < y - 3.0 * NEAR);
        level[first..]
            .iter()
            .take_while(|rule| rule.y0 < y + 2.0 * NEAR)
            .any(|rule| (rule.x0..rule.x1).contains(&x))
    }
}
