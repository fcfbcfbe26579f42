use purrser::{Envelope, ErrorCode, catalog::LIFECYCLE_CONTRACT_VERSION};
use serde_json::{Value, json};

/// The lifecycle reply in an envelope. A failure that the component never saw gets the same shape.
pub fn bare(request_type: &str, Envelope { mut data, error_code, .. }: Envelope) -> Value {
    let message = data.as_object_mut().and_then(|fields| fields.shift_remove("message"));
    let code = match error_code.filter(|_| data.get("status").is_none()) {
        None => return data,
        Some(ErrorCode::UsageError) => ErrorCode::ErrInvalidRequest,
        Some(code) => code,
    };
    json!({
        "status": "error",
        "data": {
            "pipeline": null, "checkpoint": null, "restore": null, "context": null, "events": [],
            "metadata": {"contract_version": LIFECYCLE_CONTRACT_VERSION, "backward_compatibility": "breaking"},
        },
        "error": {"code": code, "message": message, "request_type": request_type, "recoverable": code != ErrorCode::InternalError},
    })
}
