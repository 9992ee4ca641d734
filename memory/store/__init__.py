"""The database: connection, tables, migrations and the scope rule."""
