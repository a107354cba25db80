// Package accidents drives the real operator through seeded accidents, such as a bad commit
// or an uninstall, and through their slow repair. An object that is declared before an
// accident and after its repair must keep its id in Grafana. Other rounds remove objects on
// purpose, so an operator that never removes anything fails too.
//
// It is apart from package simulation because it deletes the CRDs, which all seeds on a control plane share.
//
// A seed fixes the steps but not their timing, so a failure may take a few tries to repeat:
//
//	HASHBOARD_SEEDS=7 go tool ginkgo --repeat=4 ./test/simulation/accidents
//
// HASHBOARD_SOAK_STEPS=10000 runs one fresh seed for every 700 steps. Seeds from 5 upwards also
// declare a rule group, contact points, a policy and a route, and have alerting in their provisioning files.
package accidents
