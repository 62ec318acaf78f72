use model::api::{Execution, ExecutionFilter};

use super::*;

#[test]
fn a_list_by_name_is_the_whole_list_less_the_rest() {
    let mut fixture = Fixture::new();
    let names = [
        ("A", "Sales"),
        ("A", "Sales 2"),
        ("A b", "SALES"),
        ("B", "Stock"),
    ];
    let versions = names.map(|(folder, project)| {
        let deployment = deployment(folder, project, b"any");
        let deployed = fixture.writer.requests().deploy(&deployment).unwrap();
        deployed.project.version
    });
    for number in 0..40 {
        let new = match number % 7 {
            0 | 3 => NewExecution::new(Purpose::Run, versions[number % 4], "Close.dtsx", "admin"),
            _ => NewExecution::new(Purpose::Run, versions[number % 3], "Load.dtsx", "admin"),
        };
        let execution = fixture.writer.requests().create(&new).unwrap();
        let statuses = [Status::Succeeded, Status::Succeeded, Status::Failed];
        fixture.set_status(execution, statuses[number % 5 % 3]);
    }
    let list = |filter: &ExecutionFilter, limit| fixture.catalog.executions(filter, limit).unwrap();
    let all = list(&ExecutionFilter::default(), 100);
    assert_eq!(all.len(), 40);

    for named in [
        [Some("a"), None, None],
        [None, Some("sales"), None],
        [None, None, Some("CLOSE.dtsx")],
        [Some("B"), Some("Stock"), Some("Close.dtsx")],
        [Some("A"), None, Some("Load.dtsx")],
        [Some("B"), Some("Sales"), None],
    ] {
        for (status, before, limit) in [
            (None, None, 100),
            (None, None, 3),
            (Some(Status::Succeeded), Some(all[9].execution_id), 4),
            (Some(Status::Failed), None, 100),
        ] {
            let [folder, project, package] = named.map(|own| own.map(str::to_owned));
            let filter = ExecutionFilter {
                limit: None,
                before,
                status,
                folder,
                project,
                package,
            };
            let is_wanted = |own: &&Execution| {
                let mut pairs = named.iter().zip([&own.folder, &own.project, &own.package]);
                pairs.all(|(name, own)| name.is_none_or(|name| name.eq_ignore_ascii_case(own)))
                    && status.is_none_or(|status| status == own.status)
                    && before.is_none_or(|before| own.execution_id < before)
            };
            let expected = all.iter().filter(is_wanted).take(limit as usize).cloned();
            assert_eq!(list(&filter, limit), Vec::from_iter(expected), "{filter:?}");
        }
    }
}
