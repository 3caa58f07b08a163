//! Gates. One fails if the audit shows that its bound is missed, and passes only if the audit shows that it is
//! met. Whatever lies between cannot be judged, and passes no gate.

mod bound;
mod level;
mod metrics;
mod no_worse;
mod outcome;

pub use bound::Gate;
pub use metrics::{Counted, Metric, Rows};
pub use outcome::{Breach, GateResult, GateStatus, Reason};

pub(crate) use level::{is_settled as is_level_settled, judge as judge_level};
pub(crate) use no_worse::{is_settled as is_no_worse_settled, judge as judge_no_worse};
