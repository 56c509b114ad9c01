//! `fmi-master credentials`: the DDS Security files for a set of hosts, made with `openssl`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Failure;
use crate::cli::console::say;

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the hosts' folders go; give it again later to add hosts
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A name for each host
    #[arg(value_name = "HOST", required = true)]
    hosts: Vec<String>,
}

const AUTHORITY: &str = "authority";
const DAYS: &str = "3650";
const NEW_KEY: &str = "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:prime256v1";
const SIGN: &str = "smime -sign -text -signer authority/cert.pem -inkey authority/key.pem";
const DOMAINS: &str = "<domains><id_range><min>0</min><max>232</max></id_range></domains>";

/// Whole messages are encrypted, samples included. With a second layer for each topic, the nodes
/// never hear each other through rustdds 0.15.
fn governance() -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<dds>
  <domain_access_rules>
    <domain_rule>
      {DOMAINS}
      <allow_unauthenticated_participants>false</allow_unauthenticated_participants>
      <enable_join_access_control>true</enable_join_access_control>
      <discovery_protection_kind>ENCRYPT</discovery_protection_kind>
      <liveliness_protection_kind>ENCRYPT</liveliness_protection_kind>
      <rtps_protection_kind>ENCRYPT</rtps_protection_kind>
      <topic_access_rules>
        <topic_rule>
          <topic_expression>*</topic_expression>
          <enable_discovery_protection>true</enable_discovery_protection>
          <enable_liveliness_protection>true</enable_liveliness_protection>
          <enable_read_access_control>true</enable_read_access_control>
          <enable_write_access_control>true</enable_write_access_control>
          <metadata_protection_kind>NONE</metadata_protection_kind>
          <data_protection_kind>NONE</data_protection_kind>
        </topic_rule>
      </topic_access_rules>
    </domain_rule>
  </domain_access_rules>
</dds>
"#
    )
}

/// They are of use for as long as the host's certificate is valid.
fn permissions(host: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<dds>
  <permissions>
    <grant name="{host}">
      <subject_name>CN={host}</subject_name>
      <validity>
        <not_before>2000-01-01T00:00:00</not_before>
        <not_after>2200-01-01T00:00:00</not_after>
      </validity>
      <allow_rule>
        {DOMAINS}
        <publish><topics><topic>*</topic></topics></publish>
        <subscribe><topics><topic>*</topic></topics></subscribe>
      </allow_rule>
      <default>DENY</default>
    </grant>
  </permissions>
</dds>
"#
    )
}

/// Runs `openssl` in the folder, and returns what it prints. No argument has a blank.
fn openssl(folder: &Path, arguments: &str, input: &str) -> io::Result<Vec<u8>> {
    let mut command = Command::new("openssl");
    command.args(arguments.split(' ')).current_dir(folder);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .map_err(|error| io::Error::other(format!("the openssl program is needed: {error}")))?;
    // If it stops reading, its own message tells why.
    let _ = child
        .stdin
        .take()
        .map(|mut pipe| pipe.write_all(input.as_bytes()));
    let output = child.wait_with_output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(
            String::from_utf8_lossy(&output.stderr).trim(),
        )),
    }
}

/// Writes a new file that only its owner can read.
fn save(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist_noclobber(folder.join(name))?;
    Ok(())
}

fn make_authority(folder: &Path) -> io::Result<()> {
    let own = folder.join(AUTHORITY);
    fs::create_dir_all(&own)?;
    if !own.join("key.pem").exists() {
        save(&own, "key.pem", &openssl(folder, NEW_KEY, "")?)?;
    }
    let request =
        format!("req -x509 -key authority/key.pem -subj /CN=fmi-master/OU=authority -days {DAYS}");
    save(&own, "cert.pem", &openssl(folder, &request, "")?)
}

/// The host's folder appears only when it is complete.
fn make_host(folder: &Path, host: &str) -> io::Result<()> {
    let draft = tempfile::Builder::new()
        .prefix(".new-")
        .tempdir_in(folder)?;
    let (own, draft_name) = (draft.path(), draft.path().file_name().unwrap_or_default());
    save(own, "key.pem", &openssl(folder, NEW_KEY, "")?)?;
    let request = format!(
        "req -x509 -key {}/key.pem -subj /CN={host} -days {DAYS} -CA authority/cert.pem \
         -CAkey authority/key.pem -addext basicConstraints=critical,CA:FALSE",
        draft_name.display()
    );
    let authority = fs::read(folder.join(AUTHORITY).join("cert.pem"))?;
    save(own, "cert.pem", &openssl(folder, &request, "")?)?;
    save(own, "identity_ca.cert.pem", &authority)?;
    save(own, "permissions_ca.cert.pem", &authority)?;
    let sign = |name, document: String| save(own, name, &openssl(folder, SIGN, &document)?);
    sign("governance.p7s", governance())?;
    sign("permissions.p7s", permissions(host))?;
    fs::rename(own, folder.join(host))
}

fn check(folder: &Path, hosts: &[String]) -> Result<(), String> {
    for (position, host) in hosts.iter().enumerate() {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
        let starts_well = host.starts_with(|letter| !"-.".contains(letter));
        if !(starts_well && host.chars().all(is_plain) && host.len() <= 64) || host == AUTHORITY {
            return Err(format!(
                "\"{host}\" cannot name a host\n  use up to 64 letters, digits and . _ -, and not \"{AUTHORITY}\""
            ));
        }
        if hosts[..position].contains(host) {
            return Err(format!("the host \"{host}\" is named twice"));
        }
        if folder.join(host).exists() {
            return Err(format!(
                "{} exists\n  remove it to replace its key",
                folder.join(host).display()
            ));
        }
    }
    // The hosts of another authority would never hear those that are here already.
    let authority = folder.join(AUTHORITY);
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let has = |file| authority.join(file).exists();
    let is_in_use =
        has("cert.pem") || entries.any(|entry| entry.path().join("identity_ca.cert.pem").exists());
    if is_in_use && !(has("key.pem") && has("cert.pem")) {
        return Err(format!(
            "adding hosts needs key.pem and cert.pem in {}\n  put them back, or make a new set in another folder",
            authority.display()
        ));
    }
    Ok(())
}

/// Makes a folder for each host within `folder`, and the authority that signs them if there is none.
pub fn run(Arguments { folder, hosts }: &Arguments) -> Result<(), Failure> {
    check(folder, hosts).map_err(Failure::input)?;
    let failed = |error| {
        Failure::run(format!(
            "cannot make credentials in {}: {error}",
            folder.display()
        ))
    };
    if !folder.join(AUTHORITY).join("cert.pem").exists() {
        make_authority(folder).map_err(failed)?;
    }
    for host in hosts {
        make_host(folder, host).map_err(failed)?;
        say!(
            "copy {} to {host}, and give it to --credentials",
            folder.join(host).display()
        );
    }
    Ok(())
}
