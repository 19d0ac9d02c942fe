//! Teams. Each check of the server runs on both databases and both stores.

mod accounts;
mod agents;
mod durability;
mod files;
mod forms;
mod github;
pub mod hub;
pub mod mock_github;
mod projects;
mod proxy;
mod queue;
mod review;
mod routes;
mod runs;
mod shards;
mod upgrade;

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
    accounts::no_link_outlasts_what_it_was_for,
    accounts::guessing_keeps_no_owner_out,
    accounts::a_login_goes_where_its_address_says,
    forms::no_reload_repeats_a_form_and_none_destroys_unasked,
    projects::a_project_is_renamed_and_deleted,
    projects::only_what_is_old_and_unneeded_is_deleted,
    review::decisions_on_the_runs_of_ci_come_with_a_pull,
    review::an_item_is_not_trusted_and_follows_the_latest_run,
    upgrade::a_database_of_0_1_migrates_whole,
    files::settings_are_held_against_what_was_agreed,
    runs::runs_count_by_when_they_began,
    files::both_sides_keep_their_edits,
    files::what_comes_from_the_team_is_restricted,
    runs::a_branch_is_held_against_its_base,
    runs::a_run_outlasts_the_server_and_can_be_cancelled,
    durability::a_kill_loses_nothing_that_was_acknowledged,
}
