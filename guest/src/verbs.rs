//! Binds each WIT function to the Rust function that answers it.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value};

use crate::{
    authoring, decisions, design,
    host::types::{Context, Envelope},
    lifecycle, merging, packages,
    platform::{self, Project},
    refusal::Result,
    requests, run, setup, status,
};

#[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
pub struct Component;

macro_rules! verbs {
    ($($interface:ident { $($verb:ident($request:ident) => $answer:path,)* })*) => {
        $(impl requests::$interface::Guest for Component {
            $(fn $verb(context: Context, request: requests::$interface::$request) -> Envelope {
                let project = Project::enter(context, wire_name(stringify!($verb)));
                platform::envelope(&project.verb, $answer(&project, request))
            })*
        })*

        /// The verbs' Rust names.
        const VERBS: &[&str] = &[$($(stringify!($verb),)*)*];

        /// The JSON Schema of each verb's `data`, by the verb's name.
        pub fn reply_schemas() -> Value {
            Map::from_iter([$($((wire_name(stringify!($verb)), reply_schema($answer)),)*)*]).into()
        }
    };
}

verbs! {
    setup {
        init(InitRequest) => setup::init,
        contract_version(ContractVersionRequest) => setup::contract_version,
        doctor(DoctorRequest) => setup::doctor,
    }
    design {
        specify(SpecifyRequest) => design::specify,
        plan(PlanRequest) => design::plan,
        tasks(TasksRequest) => design::tasks,
        check_prerequisites(CheckPrerequisitesRequest) => design::check_prerequisites,
        record_analysis(RecordAnalysisRequest) => design::record_analysis,
    }
    decisions {
        open_decision(OpenDecisionRequest) => decisions::open,
        resolve_decision(ResolveDecisionRequest) => decisions::resolve,
        defer_decision(DeferDecisionRequest) => decisions::defer,
        cancel_decision(CancelDecisionRequest) => decisions::cancel,
    }
    status {
        design_status(DesignStatusRequest) => status::design_status,
        mission_state(MissionStateRequest) => status::mission_state,
        list_ready(ListReadyRequest) => status::list_ready,
        list_missions(ListMissionsRequest) => status::list_missions,
        history(HistoryRequest) => status::history,
    }
    run {
        next(NextRequest) => run::next,
        answer_decision(AnswerDecisionRequest) => run::answer_decision,
    }
    authoring {
        design_context(DesignContextRequest) => authoring::design_context,
        interview_record(InterviewRecordRequest) => authoring::interview_record,
        artifact_read(ArtifactReadRequest) => authoring::artifact_read,
        artifact_submit(ArtifactSubmitRequest) => authoring::artifact_submit,
        design_validate(DesignValidateRequest) => authoring::design_validate,
    }
    packages {
        resolve_workspace(ResolveWorkspaceRequest) => packages::resolve_workspace,
        start_implementation(StartImplementationRequest) => packages::start_implementation,
        start_review(StartReviewRequest) => packages::start_review,
        transition(TransitionRequest) => packages::transition,
        mark_subtask(MarkSubtaskRequest) => packages::mark_subtask,
        append_history(AppendHistoryRequest) => packages::append_history,
    }
    merging {
        accept_mission(AcceptMissionRequest) => merging::accept_mission,
        merge_mission(MergeMissionRequest) => merging::merge_mission,
        merge_driver_event_log(MergeDriverRequest) => merging::drivers::event_log,
        merge_driver_meta(MergeDriverRequest) => merging::drivers::meta,
        merge_driver_status(MergeDriverRequest) => merging::drivers::status,
        merge_driver_decisions(MergeDriverRequest) => merging::drivers::decisions,
    }
    lifecycle {
        lifecycle_start(LifecycleStartRequest) => lifecycle::start,
        lifecycle_checkpoint(LifecycleCheckpointRequest) => lifecycle::checkpoint,
        lifecycle_restore(LifecycleRestoreRequest) => lifecycle::restore,
        lifecycle_rollback(LifecycleRollbackRequest) => lifecycle::rollback,
        lifecycle_advance(LifecycleAdvanceRequest) => lifecycle::advance,
        lifecycle_status(LifecycleStatusRequest) => lifecycle::status,
        lifecycle_context_check(LifecycleContextCheckRequest) => lifecycle::context_check,
        lifecycle_list(LifecycleListRequest) => lifecycle::list,
        lifecycle_diff(LifecycleDiffRequest) => lifecycle::diff,
        lifecycle_prune(LifecyclePruneRequest) => lifecycle::prune,
        lifecycle_step(LifecycleStepRequest) => lifecycle::step,
    }
}

impl requests::recovery::Guest for Component {
    fn confirm(context: Context, receipt: String, interruption: requests::recovery::Interruption) -> Envelope {
        platform::confirm(context, &receipt, &interruption)
    }
}

pub fn names() -> impl Iterator<Item = String> {
    VERBS.iter().map(|verb| wire_name(verb))
}

fn wire_name(verb: &str) -> String {
    verb.replace('_', "-")
}

/// Validators warn about each `format` that they do not know, and `minimum` says as much as `uint` does.
fn drop_rust_format(schema: &mut Schema) {
    if schema.get("format").and_then(Value::as_str).is_some_and(|format| format.starts_with("uint")) {
        schema.remove("format");
    }
}

fn reply_schema<Request, Reply: JsonSchema>(_answer: fn(&Project, Request) -> Result<Reply>) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize().with(|settings| {
        // Front ends embed these in larger documents, where a reference would not resolve.
        settings.inline_subschemas = true;
        settings.meta_schema = None;
        settings.transforms.push(Box::new(RecursiveTransform(drop_rust_format)));
    });
    settings.into_generator().into_root_schema_for::<Reply>().to_value()
}
