package migrate

import "testing"

func TestTheAdminLoginIsCarriedOver(t *testing.T) {
	const (
		open       = "admits every namespace"
		common     = "version: 12.0.0, persistentVolumeClaim: {existingClaim: data}, "
		own        = "disableDefaultAdminSecret: true, "
		both       = "adminUser: {name: mine, key: GF_SECURITY_ADMIN_USER}, adminPassword: {name: mine, key: GF_SECURITY_ADMIN_PASSWORD}, "
		password   = "adminPassword: {name: mine, key: pw}, "
		fromMine   = "valueFrom: {secretKeyRef: {name: mine, key: pw}}"
		envFromOne = "envFrom: [{secretRef: {name: mine}}]"
		envFromTwo = "envFrom: [{secretRef: {name: mine}}, {secretRef: {name: oauth}}]"
		rolls      = "restarts the pod"
		unmount    = "never mounted"
	)
	container := func(fields string) string {
		return "deployment: {spec: {template: {spec: {containers: [{name: grafana, " + fields + "}]}}}}"
	}
	old := func(spec, fields string) string { return manifest(v5, "Grafana", "", common+spec+container(fields)) }
	ours := func(spec, fields string) string { return admitted + common + spec + container(fields) }
	holding := func(kind, name, data string) string {
		return "---\n{apiVersion: v1, kind: " + kind + ", metadata: {name: " + name + ", namespace: team}, " + data + "}\n"
	}
	login := holding("Secret", "mine", "stringData: {GF_SECURITY_ADMIN_USER: root, GF_SECURITY_ADMIN_PASSWORD: hunter2}")
	oldV4 := func(deployment string) string {
		return manifest(v4, "Grafana", "name: grafana", "baseImage: 12.0.0, dataStorage: {size: 1Gi}, deployment: {"+deployment+"}")
	}
	const oursV4 = "allowedNamespaces: {}, version: 12.0.0, persistentVolumeClaim: {spec: {resources: {requests: {storage: 1Gi}}}}, "

	check(t, map[string]example{
		"env": {
			old(own+"config: {security: {admin_password: outranked}}, ", "env: [{name: GF_SECURITY_ADMIN_PASSWORD, "+fromMine+"}]"), "",
			ours(password, ""), []string{open, unmount, "took precedence"},
		},
		"env beside the default Secret": {old("", "env: [{name: GF_SECURITY_ADMIN_PASSWORD, "+fromMine+"}]"), "", ours(password, ""), []string{open, unmount}},
		"an optional reference": {
			old(own, "env: [{name: GF_SECURITY_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: mine, key: pw, optional: true}}}]"), "",
			ours(password, ""), []string{open, unmount, "no longer optional"},
		},
		"a setting that names a variable": {
			old(own+"config: {security: {admin_password: '$__env{PW}'}}, ", "env: [{name: PW, "+fromMine+"}]"), "",
			ours(password, "env: [{name: PW, "+fromMine+"}]"), []string{open, unmount, rolls},
		},
		"a variable that names another": {
			old(own, "env: [{name: PW, "+fromMine+"}, {name: GF_SECURITY_ADMIN_PASSWORD, value: $(PW)}]"), "",
			ours(password, "env: [{name: PW, "+fromMine+"}]"), []string{open, unmount, rolls},
		},
		"a variable that names one in envFrom": {
			old(own, envFromOne+", env: [{name: GF_SECURITY_ADMIN_PASSWORD, value: $(pw)}]") + holding("Secret", "mine", "stringData: {pw: hunter2}"), "",
			ours(password, envFromOne), []string{open, unmount, rolls},
		},
		"a setting that names a variable in envFrom": {
			old(own+"config: {security: {admin_password: '${pw}'}}, ", envFromOne) + holding("Secret", "mine", "stringData: {pw: hunter2}"), "",
			ours(password, envFromOne), []string{open, unmount, rolls},
		},
		"a variable that names a later one": {
			old(own, "env: [{name: GF_SECURITY_ADMIN_PASSWORD, value: $(PW)}, {name: PW, "+fromMine+"}]"), "",
			ours("", "env: [{name: PW, "+fromMine+"}]"), []string{open, unmount, "set spec.adminPassword"},
		},
		"a variable that is built from another": {
			old(own, "env: [{name: PW, "+fromMine+"}, {name: GF_SECURITY_ADMIN_PASSWORD, value: x-$(PW)}]"), "",
			ours("", "env: [{name: PW, "+fromMine+"}]"), []string{open, unmount, "set spec.adminPassword"},
		},
		"a variable with an escape": {
			old(own, "env: [{name: GF_SECURITY_ADMIN_PASSWORD, value: a$$(b)}]"), "", ours("config: {security: {admin_password: a$(b)}}, ", ""), []string{open, unmount},
		},
		"envFrom of a ConfigMap under an unknown Secret": {
			old(own, "envFrom: [{configMapRef: {name: env}}, {secretRef: {name: mine}}]") +
				holding("ConfigMap", "env", "data: {GF_SECURITY_ADMIN_USER: admin, GF_SECURITY_ADMIN_PASSWORD: changeme}"), "",
			ours(both, "envFrom: [{configMapRef: {name: env}}, {secretRef: {name: mine}}]"),
			[]string{open, unmount, rolls, "check that it has the key GF_SECURITY_ADMIN_USER", "check that it has the key GF_SECURITY_ADMIN_PASSWORD"},
		},
		"envFrom of a Secret under an unknown one": {
			old(own, envFromTwo) + login, "", ours(both, "envFrom: [{secretRef: {name: oauth}}]"),
			[]string{open, unmount, "also sets GF_SECURITY_ADMIN_USER", "also sets GF_SECURITY_ADMIN_PASSWORD"},
		},
		"a user name from a ConfigMap": {
			old("", "env: [{name: GF_SECURITY_ADMIN_USER, valueFrom: {configMapKeyRef: {name: env, key: user}}}]"), holding("ConfigMap", "env", "data: {user: boss}"),
			ours("config: {security: {admin_user: boss}}, ", ""), []string{open, unmount},
		},
		"a file": {
			old(own, "env: [{name: GF_SECURITY_ADMIN_PASSWORD__FILE, value: /run/pw}]"), "", ours("", ""), []string{open, unmount, "set spec.adminPassword"},
		},
		"envFrom with only the login": {old(own, envFromOne) + login, "", ours(both, ""), []string{open, unmount}},
		"envFrom that is live":        {old(own, envFromTwo), login + holding("Secret", "oauth", "data: {a: YQ==}"), ours(both, "envFrom: [{secretRef: {name: oauth}}]"), []string{open, unmount}},
		"envFrom with a prefix and more": {
			old(own, "envFrom: [{prefix: GF_SECURITY_, secretRef: {name: mine}}]") + holding("Secret", "mine", "data: {ADMIN_PASSWORD: YQ==, SECRET_KEY: YQ==}"), "",
			ours("adminPassword: {name: mine, key: ADMIN_PASSWORD}, ", "envFrom: [{prefix: GF_SECURITY_, secretRef: {name: mine}}]"), []string{open, unmount, rolls},
		},
		"envFrom with the user in a ConfigMap": {
			old(own, "envFrom: [{secretRef: {name: mine}}, {configMapRef: {name: env}}]") + login + holding("ConfigMap", "env", "data: {GF_SECURITY_ADMIN_USER: boss}"), "",
			ours("config: {security: {admin_user: boss}}, adminPassword: {name: mine, key: GF_SECURITY_ADMIN_PASSWORD}, ", "envFrom: [{configMapRef: {name: env}}]"),
			[]string{open, unmount},
		},
		"envFrom of one unknown Secret": {old(own, envFromOne), "", ours(both, envFromOne), []string{open, unmount, rolls, "check that it has the key GF_SECURITY_ADMIN_USER", "check that it has the key GF_SECURITY_ADMIN_PASSWORD"}},
		"envFrom of two unknown Secrets": {
			old(own, envFromTwo), "", ours("", envFromTwo), []string{open, unmount, "set spec.adminUser", "set spec.adminPassword"},
		},
		"envFrom under the default Secret": {old("", envFromOne) + login, "", ours("", envFromOne), []string{open, unmount}},
		"no login at all":                  {old(own, ""), "", ours("", ""), []string{open, unmount, "set spec.adminPassword"}},
		"v4's envFrom":                     {oldV4("skipCreateAdminAccount: true, " + envFromOne), login, oursV4 + both + container(""), []string{open}},
		"v4's env": {
			oldV4("skipCreateAdminAccount: true, env: [{name: GF_SECURITY_ADMIN_PASSWORD, " + fromMine + "}]"), "", oursV4 + password + container(""), []string{open},
		},
		"v4's env under the default Secret": {
			oldV4("env: [{name: GF_SECURITY_ADMIN_PASSWORD, " + fromMine + "}]"), "", oursV4 + container(""), []string{open, "had no effect"},
		},
	})
}
