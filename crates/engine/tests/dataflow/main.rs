//! Data flows, from the text of a package to the files that they write.

#![allow(clippy::unwrap_used)]

mod aggregating;
mod caches;
mod code_pages;
mod columns;
mod designer;
mod dispositions;
mod files;
mod lake_files;
mod lake_tasks;
mod large;
mod merging;
mod recordsets;
mod refusals;
mod reshaping;
mod row_by_row;
mod server;
mod several_files;
mod sorting;
mod spilling;
mod sql_connections;
mod sql_flows;
mod sql_load_options;
mod sql_tasks;
mod sql_types;
mod storage_server;
mod transforms;
mod workbench;
mod workbooks;
