//! Projects and packages of any size, made from the example's.

use std::fs;
use std::ops::Range;
use std::path::Path;

use crate::Result;
use crate::workload::EXAMPLE;

const MODELS: [&str; 4] = [
    "CopyProducts",
    "GatherCustomers",
    "PriceOrders",
    "SplitOrders",
];

/// `Many.dtproj`, with `Load0.dtsx` and so on, and `Parent.dtsx`, which runs them all.
pub fn project(folder: &Path, count: usize) -> Result<()> {
    let models = MODELS.map(|name| example(&format!("{name}.dtsx")));
    let models = models.into_iter().collect::<Result<Vec<_>>>()?;
    for (number, model) in (0..count).zip(models.iter().cycle()) {
        write(folder, &format!("Load{number}.dtsx"), model)?;
    }
    let calls = each(0..count, |number| {
        let data = format!(
            "<ExecutePackageTask><UseProjectReference>True</UseProjectReference>
             <PackageName>Load{number}.dtsx</PackageName></ExecutePackageTask>"
        );
        task(number, "Microsoft.ExecutePackageTask", &data)
    });
    write(folder, "Parent.dtsx", &package(&executables(&calls)))?;
    let listed = each(0..count, |number| {
        format!("<Package Name='Load{number}.dtsx' EntryPoint='1' />")
    });
    let manifest = format!(
        "<Project><DeploymentModelSpecificContent><Manifest><Project ProtectionLevel='DontSaveSensitive'>
         <Properties><Property Name='Name'>Many</Property></Properties>
         <Packages>{listed}<Package Name='Parent.dtsx' EntryPoint='1' /></Packages><ConnectionManagers />
         </Project></Manifest></DeploymentModelSpecificContent></Project>"
    );
    write(folder, "Many.dtproj", &manifest)
}

/// With the example's project parameters beside it.
pub fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    let parameters = folder.join("Project.params");
    if !parameters.exists() {
        fs::create_dir_all(folder)?;
        fs::write(parameters, example("Project.params")?)?;
    }
    Ok(fs::write(folder.join(name), text)?)
}

/// Expression tasks, one after another, each with a variable of the package.
pub fn chain(count: usize) -> String {
    let variables = each(0..count, |number| {
        format!(
            "<Variable Namespace='User' ObjectName='V{number}'><VariableValue DataType='3'>0</VariableValue></Variable>"
        )
    });
    let constraints = each(1..count, |to| {
        let from = to - 1;
        format!(r"<PrecedenceConstraint From='Package\T{from}' To='Package\T{to}' />")
    });
    package(&format!(
        "<Variables>{variables}</Variables>{}<PrecedenceConstraints>{constraints}</PrecedenceConstraints>",
        executables(&each(0..count, |number| assignment(number, number)))
    ))
}

/// Sequence containers inside one another, each with twenty tasks.
pub fn nest(depth: usize) -> String {
    let inner = (0..depth).fold(String::new(), |inner, level| {
        let tasks = each(0..20, |number| assignment(level * 20 + number, 0));
        format!(
            "<Executable refId='S{level}' ObjectName='S{level}' ExecutableType='STOCK:SEQUENCE'>{}</Executable>",
            executables(&(tasks + &inner))
        )
    });
    let variable =
        "<Variable ObjectName='V0'><VariableValue DataType='3'>0</VariableValue></Variable>";
    package(&format!(
        "<Variables>{variable}</Variables>{}",
        executables(&inner)
    ))
}

/// `CopyProducts.dtsx` with so many columns in place of its first.
pub fn wide_flow(columns: usize) -> Result<String> {
    let mut text = example("CopyProducts.dtsx")?;
    for tag in [
        "<DTS:FlatFileColumn\n",
        "<outputColumn\n",
        "<inputColumn\n",
        "<externalMetadataColumn\n",
    ] {
        // Each list has that column first, so its element ends where the next of its kind begins.
        let pieces = text.split(tag).enumerate().map(|(place, piece)| {
            let opening = piece.split('>').next().unwrap_or_default();
            match place > 0 && opening.contains("Sku") {
                true => {
                    Vec::from_iter((0..columns).map(|own| piece.replace("Sku", &format!("C{own}"))))
                        .join(tag)
                }
                false => piece.to_owned(),
            }
        });
        text = Vec::from_iter(pieces).join(tag);
    }
    Ok(text)
}

/// `CopyProducts.dtsx` with so many copies of its data flow.
pub fn many_flows(count: usize) -> Result<String> {
    let text = example("CopyProducts.dtsx")?;
    let flow = (text.split_once("<DTS:Executables>"))
        .and_then(|(_, rest)| rest.split_once("</DTS:Executables>"));
    let (flow, _) = flow.ok_or("the example has no tasks")?;
    let copies = each(0..count, |number| {
        flow.replace("Copy products", &format!("Copy {number}"))
    });
    Ok(text.replace(flow, &copies))
}

pub fn example(name: &str) -> Result<String> {
    Ok(fs::read_to_string(Path::new(EXAMPLE).join(name))?)
}

fn each(numbers: Range<usize>, text: impl Fn(usize) -> String) -> String {
    numbers.map(text).collect()
}

fn package(content: &str) -> String {
    format!(
        "<Executable refId='Package' ObjectName='Made' ExecutableType='Microsoft.Package' ProtectionLevel='0'>
         <Property Name='PackageFormatVersion'>8</Property>{content}</Executable>"
    )
}

fn executables(content: &str) -> String {
    format!("<Executables>{content}</Executables>")
}

fn assignment(number: usize, variable: usize) -> String {
    let data = format!("<ExpressionTask Expression='@[User::V{variable}] = {number} + 1' />");
    task(number, "Microsoft.ExpressionTask", &data)
}

fn task(number: usize, class: &str, data: &str) -> String {
    format!(
        r"<Executable refId='Package\T{number}' ObjectName='T{number}' ExecutableType='{class}'
            DTSID='{{00000000-0000-4000-8000-{number:012}}}'><ObjectData>{data}</ObjectData></Executable>"
    )
}
