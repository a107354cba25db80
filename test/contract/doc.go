// Package contract pins the behaviour of Grafana's HTTP API that Hashboard relies on.
//
// By default the tests run against every profile of the stand-in. To run them against a server,
// set GRAFANA_URL and either GRAFANA_TOKEN or GRAFANA_USER and GRAFANA_PASSWORD, for an
// organisation admin, and pass -count=1. They then take their expectations from its version, touch
// only what they create under random names, remove it afterwards, and never send a wrong password.
// They assume Grafana's default settings. The notification tree is shared by the whole organisation,
// so the tests that write it run only if GRAFANA_RESET_TREE is set, and leave the default tree.
package contract
