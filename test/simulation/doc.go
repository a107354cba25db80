// Package simulation drives the real operator through seeded random changes and
// faults, and checks two Grafanas against a model that never reads its status.
//
// A seed fixes the steps but not their timing, so a failure may take a few tries
// to repeat:
//
//	HASHBOARD_SEEDS=7 go tool ginkgo --repeat=4 ./test/simulation
//
// HASHBOARD_SOAK_STEPS=10000 runs at least that many steps, on fresh seeds.
//
// It has one namespace, no sets and no uninstall. Package accidents has those.
//
// The files named alerting_* are a second simulation with its own model, for the six kinds of alerting on
// one Grafana and two namespaces. It also checks each resource's Ready. --label-filter=alerting runs only that.
//
// The files named provisioning_* are a third, for a GrafanaProvisioningSet, with the label provisioning.
//
// The files named teams_* are for GrafanaTeams and for permissions that name teams and users, with the label teams.
//
// manifests_test.go is for GrafanaManifests, with the label manifests.
package simulation
