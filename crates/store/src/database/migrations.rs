//! The store's schema. A migration that has been released is never changed; a new one is added after it.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(Runs), Box::new(Versions), Box::new(Teams), Box::new(PlannedRuns), Box::new(Beginnings)]
    }
}

struct Runs;

impl MigrationName for Runs {
    fn name(&self) -> &str {
        "0001_runs"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Runs {
    // SQLite gets no transaction here, so each statement must bear being run again after a kill.
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut runs = Table::create();
        runs.table("runs")
            .if_not_exists()
            .col(big_pk_auto("id"))
            .col(text("kind"))
            .col(text("environment"))
            .col(text("url"));
        runs.col(big_integer("started")).col(big_integer_null("millis")).col(text_null("totals"));
        manager.create_table(runs).await?;

        let mut results = Table::create();
        results
            .table("results")
            .if_not_exists()
            .col(big_pk_auto("id"))
            .col(big_integer("run_id"))
            .col(big_integer("position"));
        results.col(text("environment")).col(text("flow_id")).col(boolean_null("worked"));
        results.col(big_integer("millis")).col(text("detail"));
        results.foreign_key(
            ForeignKey::create().from("results", "run_id").to("runs", "id").on_delete(ForeignKeyAction::Cascade),
        );
        manager.create_table(results).await?;

        let index = |name: &str| Index::create().if_not_exists().name(name).table("results").take();
        manager.create_index(index("results_by_run").col("run_id").col("position").take()).await?;
        manager.create_index(index("results_by_flow").col("environment").col("flow_id").col("run_id").take()).await
    }
}

struct Versions;

impl MigrationName for Versions {
    fn name(&self) -> &str {
        "0002_versions"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Versions {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut versions = Table::create();
        versions.table("versions").if_not_exists().col(text("flow_id")).col(big_integer("number"));
        versions.col(text("path")).col(text("state")).col(text("digest")).col(text("detail")).col(text("text"));
        versions.primary_key(Index::create().col("flow_id").col("number"));
        manager.create_table(versions).await?;

        let mut index = Index::create();
        index.if_not_exists().name("versions_by_state").table("versions").col("state").col("path");
        manager.create_index(index).await
    }
}

struct Teams;

impl MigrationName for Teams {
    fn name(&self) -> &str {
        "0003_teams"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Teams {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns = [
            ("runs", big_integer("project").default(0).take()),
            ("runs", text_null("checkout")),
            ("results", big_integer("project").default(0).take()),
            ("results", text("branch").default("").take()),
        ];
        for (table, column) in columns {
            if !manager.has_column(table, column.get_column_name()).await? {
                manager.alter_table(Table::alter().table(table).add_column(column).take()).await?;
            }
        }
        let index = |table, name: &str| Index::create().if_not_exists().name(name).table(table).col("project").take();
        manager.create_index(index("runs", "runs_by_project").col("id").take()).await?;
        manager.create_index(index("results", "results_by_project").col("branch").col("id").take()).await?;
        manager
            .create_index(index("results", "results_by_branch").col("branch").col("flow_id").col("run_id").take())
            .await
    }
}

struct PlannedRuns;

impl MigrationName for PlannedRuns {
    fn name(&self) -> &str {
        "0004_planned_runs"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for PlannedRuns {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for column in [text_null("suite"), big_integer_null("planned"), text_null("flows")] {
            if !manager.has_column("runs", column.get_column_name()).await? {
                manager.alter_table(Table::alter().table("runs").add_column(column).take()).await?;
            }
        }
        Ok(())
    }
}

struct Beginnings;

impl MigrationName for Beginnings {
    fn name(&self) -> &str {
        "0005_beginnings"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Beginnings {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        if !manager.has_column("results", "started").await? {
            let column = big_integer("started").default(0).take();
            manager.alter_table(Table::alter().table("results").add_column(column).take()).await?;
        }
        for statement in [
            "UPDATE results SET started = (SELECT started FROM runs WHERE id = results.run_id) WHERE project <> 0",
            "CREATE INDEX IF NOT EXISTS results_by_time ON results (project, branch, flow_id, started, run_id)",
            "CREATE INDEX IF NOT EXISTS runs_by_time ON runs (project, started, id)",
            "DROP INDEX IF EXISTS results_by_branch",
        ] {
            manager.get_connection().execute_unprepared(statement).await?;
        }
        Ok(())
    }
}
