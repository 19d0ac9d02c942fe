//! The server's own schema. A migration that has been released is never changed; a new one is added after it.

use sea_orm_migration::prelude::*;
use sea_orm_migration::schema::*;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(Teams), Box::new(Upkeep)]
    }

    fn migration_table_name() -> DynIden {
        "server_migrations".into_iden()
    }
}

struct Teams;

impl MigrationName for Teams {
    fn name(&self) -> &str {
        "0001_teams"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Teams {
    // SQLite gets no transaction here, so each statement must bear being run again after a kill.
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let (number, maybe_number) = (big_integer, big_integer_null);
        let tables = [
            ("people", vec![text("email"), text("password"), boolean("is_founder")]),
            ("organisations", vec![text("name"), text_null("github_token")]),
            ("members", vec![number("organisation_id"), number("person_id"), text("role")]),
            (
                "invitations",
                vec![
                    text("hash"),
                    maybe_number("organisation_id"),
                    text_null("email"),
                    text("role"),
                    number("expires"),
                ],
            ),
            (
                "access_keys",
                vec![
                    text("hash"),
                    text("name"),
                    maybe_number("organisation_id"),
                    maybe_number("person_id"),
                    text_null("role"),
                    number("created"),
                    number("used"),
                ],
            ),
            (
                "devices",
                vec![
                    text("hash"),
                    text("code"),
                    text("client"),
                    number("expires"),
                    number("polled"),
                    number("pause"),
                    maybe_number("person_id"),
                    maybe_number("organisation_id"),
                ],
            ),
            ("projects", vec![number("organisation_id"), text("name"), text("settings")]),
            (
                "revisions",
                vec![
                    number("project_id"),
                    text("path"),
                    text_null("digest"),
                    boolean("is_latest"),
                    text_null("reason"),
                    text("author"),
                    number("created"),
                ],
            ),
            ("blobs", vec![number("project_id"), text("digest")]),
            (
                "uploads",
                vec![
                    number("project_id"),
                    text("key"),
                    number("run_id"),
                    number("flows"),
                    number("heard"),
                    boolean("is_over"),
                    boolean("is_cancelled"),
                ],
            ),
            ("audits", vec![number("project_id"), text("key"), text("summary"), number("created"), text("report")]),
        ];
        for (name, columns) in tables {
            let mut table = Table::create().table(name).if_not_exists().col(big_pk_auto("id")).take();
            columns.into_iter().for_each(|column| _ = table.col(column));
            manager.create_table(table).await?;
        }
        let indexes: [(&str, &[&str]); _] = [
            ("people", &["email"]),
            ("organisations", &["name"]),
            ("members", &["person_id", "organisation_id"]),
            ("invitations", &["hash"]),
            ("access_keys", &["hash"]),
            ("devices", &["hash"]),
            ("devices", &["code"]),
            ("projects", &["organisation_id", "name"]),
            ("revisions", &["project_id", "id"]),
            ("revisions", &["project_id", "path", "id"]),
            ("revisions", &["project_id", "is_latest", "id"]),
            ("blobs", &["project_id", "digest"]),
            ("uploads", &["project_id", "key"]),
            ("uploads", &["project_id", "run_id", "id"]),
            ("uploads", &["project_id", "heard", "id"]),
            ("audits", &["project_id", "key"]),
        ];
        for (table, columns) in indexes {
            let name = format!("{table}_by_{}", columns.join("_"));
            let mut index = Index::create().if_not_exists().unique().name(name).table(table).take();
            columns.iter().for_each(|column| _ = index.col(*column));
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

pub struct Upkeep;

impl MigrationName for Upkeep {
    fn name(&self) -> &str {
        "0002_upkeep"
    }
}

#[async_trait::async_trait]
impl MigrationTrait for Upkeep {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let number = big_integer;
        let columns = [
            ("invitations", big_integer_null("invited_by")),
            ("devices", text_null("wanted")),
            ("blobs", number("used").default(0).take()),
        ];
        for (table, column) in columns {
            if !manager.has_column(table, column.get_column_name()).await? {
                manager.alter_table(Table::alter().table(table).add_column(column).take()).await?;
            }
        }
        let texts = ["branch", "environment", "flow_id", "item_id", "substance", "item", "files"].map(text);
        let others = ["project_id", "run_id", "started", "heard"].map(number);
        let tables = [
            ("former_names", vec![number("organisation_id"), text("name"), number("project_id")]),
            ("proposals", Vec::from_iter(others.into_iter().chain(texts).chain([text_null("decision")]))),
        ];
        for (name, columns) in tables {
            let mut table = Table::create().table(name).if_not_exists().col(big_pk_auto("id")).take();
            columns.into_iter().for_each(|column| _ = table.col(column));
            manager.create_table(table).await?;
        }
        for statement in [
            "CREATE UNIQUE INDEX IF NOT EXISTS former_names_by_name ON former_names (organisation_id, name)",
            "CREATE INDEX IF NOT EXISTS proposals_by_item ON proposals (project_id, branch, item_id)",
            // Joining used to leave a person's other invitations open.
            "DELETE FROM invitations WHERE EXISTS (SELECT 1 FROM members JOIN people ON people.id = members.person_id \
             WHERE members.organisation_id = invitations.organisation_id AND people.email = invitations.email)",
        ] {
            manager.get_connection().execute_unprepared(statement).await?;
        }
        Ok(())
    }
}
