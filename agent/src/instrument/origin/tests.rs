//! Each test lays out the jars of a program, and asks for the origins of its classes in the order given.

use std::io::Write;
use std::path::PathBuf;

use tempfile::TempDir;
use tracecast_trace::CodeOrigin;

use super::program::Program;

const OWN: &str = "the application";

/// An entry is a class's name, `group:artifact`, `Header: value`, or the name of a file.
fn zip(entries: &[&str], nested: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let (headers, entries): (Vec<&str>, Vec<&str>) =
        entries.iter().partition(|it| it.contains(": "));
    let name = |entry: &str| match entry.split_once(':') {
        Some((group, artifact)) => format!("META-INF/maven/{group}/{artifact}/pom.properties"),
        None if entry.contains('/') => entry.to_owned(),
        None => entry.replace('.', "/") + ".class",
    };
    let files = [("META-INF/MANIFEST.MF".to_owned(), headers.join("\r\n").into_bytes())]
        .into_iter()
        .chain(entries.into_iter().map(|entry| (name(entry), Vec::new())))
        .chain(nested.iter().map(|(name, bytes)| (name.to_string(), bytes.clone())));
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in files {
        let (mut entry, config) = archive.new_file(name.as_str()).start().unwrap();
        let mut writer = config.wrap(&mut entry);
        writer.write_all(&bytes).unwrap();
        let (_, descriptor) = writer.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

struct Folder(TempDir);

impl Folder {
    fn with(jars: &[(&str, &[&str])]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        jars.iter().for_each(|(name, entries)| folder.write(name, &zip(entries, &[])));
        folder
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path: PathBuf = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// `~` stands for the folder. A row is a class, its URL and its origin.
    #[track_caller]
    fn check(&self, command: &str, class_path: &str, rows: &[(&str, &str, &str)]) {
        let expand = |text: &str| text.replace('~', self.0.path().to_str().unwrap());
        let program = Program::new(&expand(command), &expand(class_path));
        for &(class, url, expected) in rows {
            let url = Some(expand(url)).filter(|url| !url.is_empty());
            let found = match program.origin(class, url.as_deref()) {
                CodeOrigin::Application => OWN.into(),
                CodeOrigin::Library(name) => name,
                other => format!("{other:?}"),
            };
            assert_eq!(found, expected, "{class}");
            assert_eq!(program.is_application(class), expected == OWN, "{class}");
        }
    }
}

#[test]
fn on_a_class_path_folders_and_the_projects_modules_are_the_application() {
    let folder = Folder::with(&[
        ("rules.jar", &["com.ibm.payroll.rules.Tax"]),
        ("icu4j-77.1.jar", &["com.ibm.icu.Locale"]),
        ("webjars-locator-lite-1.1.0.jar", &["org.webjars.Locator", "org.webjars:locator"]),
    ]);
    folder.check(
        "com.ibm.payroll.web.Main --password x",
        "~/classes:~/rules.jar",
        &[
            ("com.ibm.payroll.web.Main", "file:~/classes/", OWN),
            ("org.apache.util.Helper", "file:~/classes/", OWN),
            ("com.ibm.payroll.rules.Tax", "file:~/rules.jar", OWN),
            ("com.ibm.payroll.rules.Tax$$Lambda.0x7f01", "file:~/rules.jar", OWN),
            ("com.ibm.payroll.rules.Tax$$SpringCGLIB$$0", "file:~/rules.jar", "proxies"),
            ("com.ibm.icu.Locale", "file:~/icu4j-77.1.jar", "icu4j"),
            (
                "org.webjars.Locator",
                "file:~/webjars-locator-lite-1.1.0.jar",
                "webjars-locator-lite",
            ),
            ("org.webjars.made.AtRunTime", "", "org.webjars"),
            ("Script1", "", OWN),
            ("jdk.proxy2.$Proxy7", "", "Jdk"),
            ("com.sun.tools.javac.Main", "jrt:/jdk.compiler", "Jdk"),
        ],
    );
}

#[test]
fn an_organizations_other_jars_count_unless_only_they_are_published() {
    let folder = Folder::with(&[
        (
            "my shop.jar",
            &[
                "Main-Class: io.acme.shop.Main",
                "Class-Path: a",
                "io.acme.shop.Main",
                "org.x.Y",
                "acme:shop",
            ],
        ),
        ("billing.jar", &["io.acme.billing.Bill"]),
        ("legacy-2.jar", &["oldshop.Cart", "acme:legacy"]),
        ("acme-http-4.0.jar", &["io.acme.http.Client", "META-INF/LICENSE.txt"]),
    ]);
    folder.check(
        "~/my shop.jar 8080",
        "~/my shop.jar",
        &[
            ("io.acme.shop.Main", "file:~/my%20shop.jar", OWN),
            ("org.x.Y", "file:~/my%20shop.jar", OWN),
            ("io.acme.billing.Bill", "file:~/billing.jar", OWN),
            ("oldshop.Cart", "file:~/legacy-2.jar", OWN),
            ("io.acme.http.Client", "file:~/acme-http-4.0.jar", "acme-http"),
        ],
    );
}

#[test]
fn in_a_merged_jar_only_the_projects_packages_are_the_application() {
    let main = "org.apache.jena.fuseki.main.Main";
    let header = format!("Main-Class: {main}");
    let classes = [&header, main, "org.apache.jena.arq.Query", "com.github.andrewoma.dexx.List"];
    let artifacts = ["org.apache.jena:jena-arq", "org.apache.commons:commons-lang3"];
    for entries in [&classes[..], &[&classes[..], &artifacts].concat()] {
        Folder::with(&[("server.jar", entries)]).check(
            "~/server.jar",
            "~/server.jar",
            &[
                (main, "file:~/server.jar", OWN),
                ("org.apache.jena.arq.Query", "file:~/server.jar", OWN),
                ("org.apache.commons.lang3.Range", "file:~/server.jar", "org.apache.commons"),
                ("com.github.andrewoma.dexx.List", "file:~/server.jar", "com.github.andrewoma"),
            ],
        );
    }
}

#[test]
fn a_main_class_with_no_package_belongs_to_the_first_project_of_its_jar() {
    let folder = Folder::with(&[("a.jar", &["Main", "com.shop.Cart", "org.h2.Driver"])]);
    let jar = "file:~/a.jar";
    let rows = [("Main", jar, OWN), ("com.shop.Cart", jar, OWN), ("org.h2.Driver", jar, "org.h2")];
    folder.check("Main", "~/a.jar", &rows);
}

#[test]
fn spring_boots_launcher_and_nested_libraries_are_not_the_application() {
    let (folder, launcher) =
        (Folder::with(&[]), "org.springframework.boot.loader.launch.JarLauncher");
    let own = "BOOT-INF/classes/org/springframework/samples/clinic/Owner.class";
    let nested = [
        ("BOOT-INF/lib/spring-web-7.0.9.jar", zip(&["org.springframework.web.View"], &[])),
        ("BOOT-INF/lib/vets-1.jar", zip(&["vets.Vet", "clinic:vets"], &[])),
    ];
    let header = format!("Main-Class: {launcher}");
    folder.write("app/a.jar", &zip(&[&header, launcher, own, "clinic:web"], &nested));
    for start in ["jar:nested:~/app/a.jar/!BOOT-INF", "jar:file:~/app/a.jar!/BOOT-INF"] {
        folder.check(
            "~/app/a.jar",
            "~/app/a.jar",
            &[
                (launcher, "file:~/app/a.jar", "org.springframework.boot"),
                ("vets.Vet", &format!("{start}/lib/vets-1.jar!/"), OWN),
                (
                    "org.springframework.web.View",
                    &format!("{start}/lib/spring-web-7.0.9.jar!/"),
                    "spring-web",
                ),
                ("org.springframework.samples.clinic.Owner", &format!("{start}/classes/!/"), OWN),
            ],
        );
    }
}

#[test]
fn in_a_container_only_what_is_deployed_is_the_application() {
    let folder = Folder::with(&[
        ("bin/bootstrap.jar", &["org.apache.catalina.startup.Bootstrap"]),
        ("lib/catalina.jar", &["org.apache.catalina.core.Engine"]),
        ("webapps/wiki/WEB-INF/lib/wiki-core.jar", &["org.apache.wiki.core.Page"]),
        ("webapps/wiki/WEB-INF/lib/log4j-api-2.25.jar", &["org.apache.logging.Logger"]),
        ("shop.war", &["WEB-INF/classes/com/shop/web/Cart.class"]),
    ]);
    folder.write("webapps/wiki/WEB-INF/classes/org/apache/wiki/web/Edit.class", b"");
    folder.check(
        "org.apache.catalina.startup.Bootstrap start",
        "~/bin/bootstrap.jar",
        &[
            (
                "org.apache.catalina.startup.Bootstrap",
                "file:~/bin/bootstrap.jar",
                "org.apache.catalina",
            ),
            ("org.apache.catalina.core.Engine", "file:~/lib/catalina.jar", "catalina"),
            ("org.apache.wiki.core.Page", "file:~/webapps/wiki/WEB-INF/lib/wiki-core.jar", OWN),
            (
                "org.apache.logging.Logger",
                "file:~/webapps/wiki/WEB-INF/lib/log4j-api-2.25.jar",
                "log4j-api",
            ),
            ("org.apache.wiki.web.Edit", "file:~/webapps/wiki/WEB-INF/classes/", OWN),
            ("org.apache.jsp.index_jsp", "file:~/work/Catalina/localhost/wiki/", OWN),
            ("com.shop.core.Price", "war:file:~/shop.war*/WEB-INF/lib/core.jar", OWN),
            ("com.bank.ejb.Teller", "vfs:/content/bank.ear/teller.jar", OWN),
            ("org.joda.Time", "vfs:/content/bank.ear/lib/joda-time-2.14.jar", "joda-time"),
        ],
    );
}

#[test]
fn a_frameworks_main_class_starts_the_first_jar_or_the_first_classes_of_its_own() {
    let main = "io.ktor.server.netty.EngineMain";
    let folder = Folder::with(&[
        ("all.jar", &["com.shop.Routes", main]),
        ("shop.jar", &["com.shop.Routes"]),
        ("ktor-3.jar", &[main]),
    ]);
    let all = "file:~/all.jar";
    folder.check(main, "~/all.jar", &[(main, all, "io.ktor"), ("com.shop.Routes", all, OWN)]);
    folder.check(
        main,
        "~/shop.jar:~/ktor-3.jar",
        &[(main, "file:~/ktor-3.jar", "io.ktor"), ("com.shop.Routes", "file:~/shop.jar", OWN)],
    );
}

#[test]
fn modules_of_a_linked_image_go_by_their_packages() {
    Folder::with(&[]).check(
        "com.shop/com.shop.Main",
        "",
        &[
            ("com.shop.Main", "jrt:/com.shop", OWN),
            ("com.shop.core.Cart", "jrt:/com.shop.core", OWN),
            ("org.slf4j.Logger", "jrt:/org.slf4j", "org.slf4j"),
        ],
    );
}

#[test]
fn quarkus_names_the_main_class_of_an_application_that_lies_among_its_libraries() {
    let (entry, realms) = ("io.quarkus.bootstrap.runner.QuarkusEntryPoint", "org.gate.web.Realms");
    let folder = Folder::with(&[
        ("quarkus-run.jar", &[]),
        ("boot/runner.jar", &[entry]),
        ("main/services.jar", &[realms, "META-INF/LICENSE"]),
        ("main/vertx.jar", &["io.vertx.core.Vertx"]),
    ]);
    for (main, origin) in
        [("org.gate.start.Main", OWN), ("io.quarkus.runner.GeneratedMain", "services")]
    {
        let index = [&[0; 9][..], &[main.len() as u8], main.as_bytes(), b"more"].concat();
        folder.write("quarkus/quarkus-application.dat", &index);
        folder.check(
            entry,
            "~/quarkus-run.jar",
            &[
                (entry, "file:~/boot/runner.jar", "io.quarkus"),
                (realms, "file:~/main/services.jar", origin),
                ("io.vertx.core.Vertx", "file:~/main/vertx.jar", "vertx"),
            ],
        );
    }
}

#[test]
fn a_library_that_is_merged_into_another_keeps_a_name_of_its_own() {
    let (query, jetty) = ("org.apache.jena.query.Query", "org.eclipse.jetty.server.Server");
    let server = [query, jetty, "org.apache.jena:fuseki", "org.eclipse.jetty:jetty-server"];
    let folder = Folder::with(&[("shop.jar", &["com.shop.Main"]), ("fuseki-5.6.jar", &server)]);
    folder.check(
        "com.shop.Main",
        "~/shop.jar:~/fuseki-5.6.jar",
        &[
            ("com.shop.Main", "file:~/shop.jar", OWN),
            (query, "file:~/fuseki-5.6.jar", "fuseki"),
            (jetty, "file:~/fuseki-5.6.jar", "org.eclipse.jetty"),
        ],
    );
}
