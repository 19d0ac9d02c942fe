//! The rows of the store. What is only ever read whole is held as JSON.

pub mod run {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "runs")]
    pub struct Model {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub kind: String,
        pub environment: String,
        pub url: String,
        /// Milliseconds since 1970, which every database holds alike.
        pub started: i64,
        pub millis: Option<i64>,
        pub totals: Option<String>,
        /// 0, but on a team's server.
        pub project: i64,
        pub checkout: Option<String>,
        pub suite: Option<String>,
        pub planned: Option<i64>,
        /// Those that it was to run. They are dropped when it ends.
        pub flows: Option<String>,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

pub mod result {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "results")]
    pub struct Model {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub run_id: i64,
        pub position: i64,
        pub environment: String,
        pub flow_id: String,
        pub worked: Option<bool>,
        pub millis: i64,
        pub detail: String,
        pub project: i64,
        /// Empty for the default branch, and for all that is not on a team's server.
        pub branch: String,
        /// Its run's, on a team's server, which gets runs in any order. Elsewhere it is 0, and the ids are the order.
        pub started: i64,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

pub mod version {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "versions")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub flow_id: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub number: i64,
        pub path: String,
        pub state: String,
        /// Of the text, so that a run can tell what has changed without reading any.
        pub digest: String,
        pub detail: String,
        pub text: String,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}
