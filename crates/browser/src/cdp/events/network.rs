//! The events of requests and sockets.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::driver::calls::{items, owned, text};
use crate::driver::{
    Handle, Headers, NetworkError, NetworkErrorKind, RequestEvent, ResourceKind, Response, SentRequest, SocketEvent,
};

/// By a part of the name. The first that fits counts.
const ERRORS: [(&str, NetworkErrorKind); 15] = [
    ("ERR_ABORTED", NetworkErrorKind::Cancelled),
    ("BLOCKED_BY_CLIENT", NetworkErrorKind::Blocked),
    ("HTTP_RESPONSE_CODE_FAILURE", NetworkErrorKind::EmptyErrorPage),
    ("CONNECTION_REFUSED", NetworkErrorKind::NoConnection),
    ("CONNECTION_TIMED_OUT", NetworkErrorKind::NoConnection),
    ("NAME_NOT_RESOLVED", NetworkErrorKind::NoConnection),
    ("ADDRESS_UNREACHABLE", NetworkErrorKind::NoConnection),
    ("INTERNET_DISCONNECTED", NetworkErrorKind::NoConnection),
    ("_PROXY_", NetworkErrorKind::NoConnection),
    ("_TUNNEL_", NetworkErrorKind::NoConnection),
    ("_SOCKS_", NetworkErrorKind::NoConnection),
    ("UNSAFE_PORT", NetworkErrorKind::UnsafePort),
    ("CLIENT_AUTH_CERT", NetworkErrorKind::ClientCertificate),
    ("_CERT_", NetworkErrorKind::Certificate),
    ("_SSL_", NetworkErrorKind::Tls),
];

pub(super) fn of_request(session: &str, method: &str, event: &Value) -> Option<RequestEvent> {
    let (kind, frame, loader) = (resource_kind(&event["type"]), owned(&event["frameId"]), owned(&event["loaderId"]));
    Some(match method {
        "Network.requestWillBeSent" => {
            let sent = &event["request"];
            RequestEvent::Sent(Box::new(SentRequest {
                method: owned(&sent["method"]),
                url: owned(&sent["url"]),
                kind,
                frame,
                loader,
                headers: headers_of(&sent["headers"]),
                body: (sent["hasPostData"] == true).then(|| body_of(sent)),
                is_preflight: event["initiator"]["type"] == "preflight",
                redirected_by: event.get("redirectResponse").map(response),
            }))
        }
        "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => RequestEvent::WireHeaders {
            are_sent: method.starts_with("Network.request"),
            headers: headers_of(&event["headers"]),
        },
        "Network.responseReceived" => {
            let body = Handle::new(session, text(&event["requestId"]));
            RequestEvent::Answered { frame, loader, kind, response: response(&event["response"]), body }
        }
        "Network.loadingFinished" => {
            RequestEvent::Finished { size: event["encodedDataLength"].as_f64().map(|it| it as u64) }
        }
        "Network.loadingFailed" => {
            let mut error = network_error(text(&event["errorText"]));
            if event["canceled"] == true {
                error.kind = NetworkErrorKind::Cancelled;
            }
            RequestEvent::Failed { kind, error }
        }
        _ => return None,
    })
}

pub(super) fn of_socket(method: &str, event: &Value) -> Option<SocketEvent> {
    Some(match method {
        "Network.webSocketCreated" => SocketEvent::Created { url: owned(&event["url"]) },
        "Network.webSocketHandshakeResponseReceived" => SocketEvent::Opened,
        "Network.webSocketFrameSent" | "Network.webSocketFrameReceived" => {
            let payload = text(&event["response"]["payloadData"]);
            let text = match event["response"]["opcode"] == 1 {
                true => payload.to_owned(),
                false => String::from_utf8_lossy(&BASE64_STANDARD.decode(payload).unwrap_or_default()).into_owned(),
            };
            SocketEvent::Message { is_sent: method.ends_with("Sent"), text }
        }
        "Network.webSocketClosed" | "Network.webSocketFrameError" => SocketEvent::Closed,
        _ => return None,
    })
}

fn response(told: &Value) -> Response {
    Response {
        url: owned(&told["url"]),
        status: told["status"].as_u64().unwrap_or_default() as u16,
        media_type: owned(&told["mimeType"]),
        headers: headers_of(&told["headers"]),
    }
}

pub(in crate::cdp) fn network_error(name: &str) -> NetworkError {
    let known = ERRORS.iter().find(|(part, _)| name.contains(part));
    NetworkError::new(known.map_or(NetworkErrorKind::Broken, |(_, kind)| *kind), name)
}

pub(in crate::cdp) fn resource_kind(name: &Value) -> ResourceKind {
    match text(name) {
        "Document" => ResourceKind::Document,
        "Script" => ResourceKind::Script,
        "Stylesheet" => ResourceKind::Stylesheet,
        "Image" => ResourceKind::Image,
        "Font" => ResourceKind::Font,
        "Fetch" | "XHR" => ResourceKind::Fetch,
        "EventSource" => ResourceKind::EventSource,
        "Ping" | "CSPViolationReport" => ResourceKind::Beacon,
        "Other" => ResourceKind::Other,
        _ => ResourceKind::Media,
    }
}

pub(in crate::cdp) fn headers_of(headers: &Value) -> Headers {
    headers.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), owned(value))).collect()
}

/// The browser leaves files and blobs out.
pub(in crate::cdp) fn body_of(request: &Value) -> Vec<u8> {
    let parts = items(&request["postDataEntries"]);
    parts.flat_map(|part| BASE64_STANDARD.decode(text(&part["bytes"])).unwrap_or_default()).collect()
}
