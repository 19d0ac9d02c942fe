//! Teams. Each check of the server runs on both databases and both stores.

mod accounts;
mod agents;
mod durability;
mod files;
mod github;
pub mod hub;
pub mod mock_github;
mod queue;
mod routes;
mod runs;
mod shards;

use self::hub::Backend;

macro_rules! on_both {
    ($($module:ident::$check:ident,)+) => {
        mod on_sqlite {
            $(#[test]
            fn $check() {
                super::$module::$check(&super::Backend::Sqlite)
            })+
        }

        /// One test, since the two programs are slow to start.
        #[test]
        fn every_check_holds_on_postgres_and_s3() {
            let backend = Backend::postgres_and_s3();
            $($module::$check(&backend);)+
        }
    };
}

on_both! {
    routes::every_route_refuses_who_may_not_use_it,
    routes::large_bodies_and_guessing_are_refused,
    accounts::a_device_is_signed_in_through_a_browser,
    accounts::links_work_once_and_keys_can_be_revoked,
    files::both_sides_keep_their_edits,
    files::what_comes_from_the_team_is_restricted,
    runs::a_branch_is_held_against_its_base,
    runs::a_run_outlasts_the_server_and_can_be_cancelled,
    durability::a_kill_loses_nothing_that_was_acknowledged,
}
