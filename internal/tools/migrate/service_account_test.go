package migrate

import "testing"

// A generated name differs in each cluster, and a manifest may go to several.
func TestAServiceAccountGetsAGeneratedSecretNameOnlyIfItIsLive(t *testing.T) {
	const spec = "instanceName: main, role: Admin, tokens: [{name: a, secretName: chosen, expires: '2020-12-31T14:00:00+02:00'}, "
	input := manifest(v5, "GrafanaServiceAccount", "", "resyncPeriod: 0s, "+spec+"{name: b}]")
	live := manifest(v5, "GrafanaServiceAccount", "uid: "+liveUID, spec+"{name: b}]",
		"status: {account: {tokens: [{name: a, secret: {name: earlier}}, {name: b, secret: {name: main-shop-b-4v9mh}}]}}")
	check(t, map[string]example{
		"from the manifest": {input, "", "adopt: true, " + spec + "{name: b}]", []string{"spec.tokens[1] has no secretName"}},
		"with the live one": {input, live, "adopt: true, " + spec + "{name: b}]", []string{"spec.tokens[1] has no secretName", "--cascade=orphan"}},
		"from the live one": {live, "", "adopt: true, " + spec + "{name: b, secretName: main-shop-b-4v9mh}]", []string{"--cascade=orphan"}},
	})
}
