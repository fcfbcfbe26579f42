//! A decision as a page for people. Nothing reads it back.

use super::Decision;
use crate::formats::markdown::escaped;

pub fn render(decision: &Decision) -> String {
    let options = (!decision.options.is_empty()).then(|| decision.options.join("; "));
    let rows = [
        ("Status", Some(decision.status.name())),
        ("Options", options.as_deref()),
        ("Answer", decision.final_answer.as_deref()),
        ("Rationale", decision.rationale.as_deref()),
        ("Raised in", Some(decision.origin_flow.name())),
        ("Step", decision.step_or_slot()),
        ("Input", Some(&decision.input_key)),
        ("Opened", Some(&decision.created_at)),
        ("Opened by", decision.opened_by.as_deref()),
        ("Closed", decision.resolved_at.as_deref()),
        ("Closed by", decision.resolved_by.as_deref()),
    ];
    let list: String =
        rows.iter().filter_map(|(label, value)| Some(format!("- **{label}**: {}\n", escaped((*value)?)))).collect();
    format!("# {}\n\nDecision {}.\n\n{list}", escaped(&decision.question), decision.decision_id)
}
