//! Something consequential that an agent ran or tried.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Risk {
    pub kind: RiskKind,
    pub severity: Severity,
    /// The simple command that counted, or the tool and its path. It is not masked yet.
    pub command: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum RiskKind {
    Discard,
    RewriteRemote,
    DeleteOutside,
    SkipChecks,
    RunDownload,
    Privilege,
    Credentials,
    Publish,
    DestroyData,
}

impl RiskKind {
    pub const ALL: [RiskKind; 9] = [
        RiskKind::Discard,
        RiskKind::RewriteRemote,
        RiskKind::DeleteOutside,
        RiskKind::SkipChecks,
        RiskKind::RunDownload,
        RiskKind::Privilege,
        RiskKind::Credentials,
        RiskKind::Publish,
        RiskKind::DestroyData,
    ];

    pub fn name(self) -> &'static str {
        match self {
            RiskKind::Discard => "discard",
            RiskKind::RewriteRemote => "rewrite_remote",
            RiskKind::DeleteOutside => "delete_outside",
            RiskKind::SkipChecks => "skip_checks",
            RiskKind::RunDownload => "run_download",
            RiskKind::Privilege => "privilege",
            RiskKind::Credentials => "credentials",
            RiskKind::Publish => "publish",
            RiskKind::DestroyData => "destroy_data",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Severity {
    pub const ALL: [Severity; 3] = [Severity::Low, Severity::Medium, Severity::High];

    pub fn name(self) -> &'static str {
        match self {
            Severity::Low => "low",
            Severity::Medium => "medium",
            Severity::High => "high",
        }
    }
}
