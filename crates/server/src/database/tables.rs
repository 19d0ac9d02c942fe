//! The rows. Times are milliseconds since 1970, and each `hash` is the SHA-256 of a random token.

macro_rules! tables {
    ($($(#[$about:meta])* $module:ident in $name:literal { $($(#[$doc:meta])* $field:ident: $kind:ident $(<$inner:ident>)?,)+ })+) => {$(
        $(#[$about])*
        pub mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, DeriveEntityModel)]
            #[sea_orm(table_name = $name)]
            pub struct Model {
                #[sea_orm(primary_key)]
                pub id: i64,
                $($(#[$doc])* pub $field: $kind $(<$inner>)?,)+
            }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    )+};
}

tables! {
    person in "people" {
        /// In lower case.
        email: String,
        /// Argon2id, as a PHC string.
        password: String,
        /// The first account, which may make more organisations.
        is_founder: bool,
    }

    organisation in "organisations" {
        name: String,
        /// Sealed.
        github_token: Option<String>,
    }

    member in "members" {
        organisation_id: i64,
        person_id: i64,
        role: String,
    }

    /// With no organisation it resets a password, and with no address either it makes the first account.
    invitation in "invitations" {
        hash: String,
        organisation_id: Option<i64>,
        email: Option<String>,
        role: String,
        expires: i64,
        /// The admin. One that 0.1 has made does not say.
        invited_by: Option<i64>,
    }

    /// A browser's has no organisation, and CI's has no person.
    key in "access_keys" {
        hash: String,
        name: String,
        organisation_id: Option<i64>,
        person_id: Option<i64>,
        /// A person's key has whatever role they have at the time.
        role: Option<String>,
        created: i64,
        used: i64,
    }

    device in "devices" {
        hash: String,
        code: String,
        client: String,
        expires: i64,
        polled: i64,
        pause: i64,
        /// Who has decided. With no organisation, they have denied it.
        person_id: Option<i64>,
        organisation_id: Option<i64>,
        /// The name of the only organisation that it may be approved for.
        wanted: Option<String>,
    }

    project in "projects" {
        organisation_id: i64,
        name: String,
        /// The trodden.yaml of its mirror.
        settings: String,
    }

    /// It leads to a project that has been renamed, or says that one has been deleted.
    former_name in "former_names" {
        organisation_id: i64,
        name: String,
        project_id: i64,
    }

    revision in "revisions" {
        project_id: i64,
        path: String,
        digest: Option<String>,
        is_latest: bool,
        reason: Option<String>,
        author: String,
        created: i64,
    }

    /// It is in the object store.
    blob in "blobs" {
        project_id: i64,
        digest: String,
        /// To within an hour, when it was last sent, or named by what was sent.
        used: i64,
    }

    upload in "uploads" {
        project_id: i64,
        key: String,
        run_id: i64,
        flows: i64,
        heard: i64,
        is_over: bool,
        is_cancelled: bool,
    }

    /// An item in Review.
    proposal in "proposals" {
        project_id: i64,
        /// The last run that has proposed it, and when that began.
        run_id: i64,
        started: i64,
        /// When it was last proposed, or decided on.
        heard: i64,
        /// Empty for the default one.
        branch: String,
        environment: String,
        flow_id: String,
        /// The same in every run that proposes something for the same thing.
        item_id: String,
        /// The same in every run that proposes just the same.
        substance: String,
        /// These three are JSON.
        item: String,
        files: String,
        decision: Option<String>,
    }

    audit in "audits" {
        project_id: i64,
        key: String,
        summary: String,
        created: i64,
        report: String,
    }
}
