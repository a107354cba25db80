package specs

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var payments = Ref{Kind: "GrafanaTeam", Name: "payments"}

// membersOfPayments returns how each user is in that team, by login.
func membersOfPayments(env *Env) map[string]standin.Membership {
	team, _ := env.Org.Team("payments")
	members := map[string]standin.Membership{}
	for _, user := range env.Org.Users() {
		if membership, isMember := team.Members[user.ID]; isMember {
			members[user.Login] = membership
		}
	}
	return members
}

func teamID(env *Env, name string) int64 { team, _ := env.Org.Team(name); return team.ID }

var _ = Describe("A GrafanaTeam", Label("teams"), func() {
	type members = map[string]standin.Membership
	join := func(env *Env, user int64, as standin.Membership) {
		GinkgoHelper()
		Expect(env.Org.EditTeam("payments", func(t *standin.Team) { t.Members[user] = as })).To(Succeed())
	}

	ItOnOneProfile("has the listed members and those of team sync, and gains a user after their first login", func(grafana standin.Options) {
		env := Start(grafana)
		env.Org.AddUser("lead", "lead@example.com")
		env.Org.AddUser("dev", "dev@example.com")
		synced, stranger := env.Org.AddUser("synced", "synced@example.com"), env.Org.AddUser("stranger", "stranger@example.com")
		current := func() members { return membersOfPayments(env) }

		env.ExpectReady(env.Apply(payments, resyncOften+"members: [Dev@example.com, newcomer]\nadmins: [lead]"), `user "newcomer"`)
		Expect(current()).To(Equal(members{"lead": {Admin: true}, "dev": {}}))

		env.Org.AddUser("newcomer", "newcomer@example.com")
		Eventually(env.Ready).WithArguments(payments).Should(And(HavePrefix("True"), Not(ContainSubstring("newcomer"))))
		Expect(env.Events(payments)).NotTo(ContainElement(ContainSubstring("Drift")))

		join(env, synced, standin.Membership{Synced: true})
		join(env, stranger, standin.Membership{Admin: true})
		Eventually(current).Should(Equal(members{"lead": {Admin: true}, "dev": {}, "newcomer": {}, "synced": {Synced: true}}))

		env.ExpectReady(env.Apply(payments, "members: []"))
		Expect(current()).To(Equal(members{"synced": {Synced: true}}))
	})

	It("with no lists loses its creator, even after a lost reply, and keeps whoever joins later", Matrix, func() {
		env := Prepare(latest)
		env.SetSecret("login", map[string]string{"user": standin.AdminUser, "password": standin.AdminPassword})
		env.Patch(mainGrafana, "spec: {external: {apiKey: null, adminUser: {name: login, key: user}, adminPassword: {name: login, key: password}}}")
		env.Grafana.Inject(standin.Fault{Route: "POST /api/teams", Times: 1, LoseReply: true})
		env.StartOperator()
		env.ExpectReady(env.Apply(payments, "email: first@example.com"))
		Expect(membersOfPayments(env)).To(BeEmpty())

		join(env, env.Org.AddUser("lead", "lead@example.com"), standin.Membership{Admin: true})
		env.ExpectReady(env.Apply(payments, resyncOften+"email: second@example.com"))
		env.ExpectIdle("/api/teams")
		Expect(membersOfPayments(env)).To(Equal(members{"lead": {Admin: true}}))
	})

	It("keeps its id and its permissions through renames in Git and in Grafana", Matrix, func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(payments, resyncOften))
		id := teamID(env, "payments")
		expectOnly := func(name string) {
			GinkgoHelper()
			Eventually(env.Org.Teams).Should(ConsistOf(And(HaveField("ID", id), HaveField("Name", name))))
			Eventually(func() string { return env.JSONPath(payments, "{.status.instances[*].uid}") }).Should(Equal(name))
			Eventually(env.Org.Annotations).Should(HaveLen(1))
		}
		for _, name := range []string{"Billing & Co", "payments", "billing"} {
			env.ExpectReady(env.Apply(payments, resyncOften+"name: "+name))
			expectOnly(name)
		}
		Expect(env.Org.EditTeam("billing", func(t *standin.Team) { t.Name = "renamed" })).To(Succeed())
		expectOnly("billing")
		Expect(env.Events(payments)).NotTo(ContainElement(ContainSubstring("Removed")))

		By("the former name is free for another team")
		env.ExpectReady(env.Apply(Ref{Kind: payments.Kind, Name: "other"}, "name: payments"))
		Expect(teamID(env, "payments")).NotTo(Equal(id))
		Expect(teamID(env, "billing")).To(Equal(id))
	})

	It("is not taken for lost data while its former name waits to be given up", Matrix, func() {
		env := Prepare(latest)
		env.Options.SuccessorWait = time.Hour
		env.StartOperator()
		names := []string{"a", "b", "c"}
		for _, name := range names {
			env.ExpectReady(env.Apply(Ref{Kind: payments.Kind, Name: name}, ""))
		}
		// No probe may come between the renames.
		stopFault := env.Grafana.Inject(standin.Fault{PathPrefix: "/api/health", Hang: true})
		for _, name := range names {
			env.ExpectReady(env.Apply(Ref{Kind: payments.Kind, Name: name}, "name: new-"+name))
		}
		env.ResetRequests()
		stopFault()
		Eventually(env.CountRequests).WithArguments("GET", "/api/health").Should(BeNumerically(">=", 4))
		Expect(env.Events(mainGrafana)).NotTo(ContainElement(ContainSubstring("DataLost")))
	})

	It("takes no team that replaced its own, that differs in case or that SCIM manages", Matrix, func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(payments, "members: []"))
		env.StopOperator()
		Expect(env.Org.DeleteTeam("payments")).To(Succeed())
		Expect(env.Org.CreateTeam("payments", "theirs@example.com")).To(Succeed())
		env.StartOperator()
		env.ExpectFailure(payments, "NotOwned", `team "payments"`, "spec.adopt")
		env.ExpectFailure(env.Apply(payments, "name: Payments"), "NotOwned", "differs in case")

		Expect(env.Org.EditTeam("payments", func(t *standin.Team) { t.Provisioned = true })).To(Succeed())
		env.ExpectFailure(env.Apply(payments, "adopt: true"), "Provisioned", "SCIM")
		env.Delete(payments)
		env.ExpectGone(payments)
		Expect(env.Org.Teams()).To(ConsistOf(HaveField("Email", "theirs@example.com")))
	})

	It("removes nobody while it may not look users up", Matrix, func() {
		env := Start(latest)
		env.ExpectReady(env.Apply(payments, resyncOften+"members: [admin]"))
		env.Grafana.Inject(standin.Fault{PathPrefix: "/api/org/users", Status: 403, Body: `{"message": "Access denied"}`})
		env.ExpectFailure(payments, "Forbidden", "spec.members", "Admin role")
		Expect(membersOfPayments(env)).To(HaveKey("admin"))
	})

	It("of another namespace needs spec.teamNamespaces, and then inherits no other namespace's team", Label("namespaces"), func() {
		env, holder, rival := newTenants()
		env.StartOperator()
		holder.ExpectFailure(holder.Apply(payments, "members: []"+crossing), "NamespaceNotAllowed", "spec.teamNamespaces")
		Expect(env.Org.Teams()).To(BeEmpty())

		env.Patch(mainGrafana, "spec: {teamNamespaces: ["+holder.Namespace+", "+rival.Namespace+"]}")
		holder.ExpectReady(payments)
		rival.ExpectFailure(rival.Apply(payments, "members: [admin]"+crossing), "UIDConflict")
		holder.Delete(payments)
		holder.ExpectGone(payments)
		rival.ExpectFailure(payments, "NotOwned", "made for namespace "+holder.Namespace)
		Expect(membersOfPayments(env)).To(BeEmpty())
	})

	It("is shown by diff, explain and status, with the permissions that name it", Label("cli"), Matrix, func() {
		env := Start(latest)
		env.Org.AddUser("dev", "dev@example.com")
		folder := resourceManifest("GrafanaFolder", "money", `permissions: '{items: [{team: payments, permission: Edit}]}'`)
		env.Kubectl(folder, "apply", "-f", "-")
		env.ExpectFailure(Folder("money"), "TeamNotFound")
		expectExit(runDiff(env, folder), 0, noChanges)

		both := folder + resourceManifest(payments.Kind, payments.Name, "members: [dev]")
		expectExit(runDiff(env, both), 1, "create GrafanaTeam", "update GrafanaFolder", `"team":"payments"`)
		applyAndWait(env, both)
		expectExit(runDiff(env, both), 0, noChanges)
		expectExit(runDiff(env, edited(both, "members: [dev]", "admins: [dev]")), 1, `~ users.dev: "member" → "admin"`)
		Expect(explainAs(env, Cluster.AdminKubeconfig, "hbt/payments")).To(ContainSubstring("Ready: True"))
	})
})

var _ = Describe("Permissions that name teams and users", Label("teams"), func() {
	const byName = `
driftPolicy: Ignore
permissions: |
  items:
  - {team: payments, permission: Edit}
  - {user: auditor@example.com, permission: View}
  - {role: Editor, permission: View}
`
	money, editors := Folder("money"), standin.Permission{Role: "Editor", Permission: 1}
	declare := func(env *Env, more string) {
		env.Apply(money, "uid: money"+byName+more)
		env.Apply(shop, Inline("shop", "Shop")+"folder: General"+byName+more)
	}
	expectGranted := func(org *standin.Org, want ...standin.Permission) {
		GinkgoHelper()
		Eventually(func() [][]standin.Permission {
			folder, _ := org.Folder("money")
			dashboard, _ := org.Dashboard("shop")
			return [][]standin.Permission{folder.Permissions, dashboard.Permissions}
		}).Should(HaveEach(ConsistOf(want)))
	}
	teamOn := func(org *standin.Org) standin.Permission {
		team, _ := org.Team("payments")
		return standin.Permission{TeamID: team.ID, Permission: 2}
	}

	// The resync period is ten minutes, so only the GrafanaTeam can have caused the later syncs.
	ItOnOneProfile("grant only what exists, and follow a GrafanaTeam on each instance", func(grafana standin.Options) {
		env := Start(grafana)
		second := env.NewGrafana("second", grafana).Org(1)
		Expect(second.CreateTeam("earlier", "")).To(Succeed())
		declare(env, "")
		for _, ref := range []Ref{money, shop} {
			env.ExpectFailure(ref, "TeamNotFound", `team "payments"`, `user "auditor@example.com"`)
		}
		expectGranted(env.Org, editors)

		for range 2 {
			env.ExpectReady(env.Apply(payments, ""))
			Expect(teamOn(env.Org)).NotTo(Equal(teamOn(second)))
			expectGranted(env.Org, editors, teamOn(env.Org))
			expectGranted(second, editors, teamOn(second))
			env.ExpectReady(money, `user "auditor@example.com"`)
			env.ExpectReady(shop, `user "auditor@example.com"`)

			env.Delete(payments)
			env.ExpectGone(payments)
			env.ExpectFailure(money, "TeamNotFound")
			env.ExpectFailure(shop, "TeamNotFound")
		}
	})

	It("are resolved again after a first login and after a wipe, and are otherwise idle", Matrix, func() {
		env := Start(latest)
		Expect(env.Org.CreateTeam("payments", "")).To(Succeed())
		declare(env, resyncOften)
		expectGranted(env.Org, editors, teamOn(env.Org))
		auditor := standin.Permission{UserID: env.Org.AddUser("auditor", "auditor@example.com"), Permission: 1}
		expectGranted(env.Org, editors, teamOn(env.Org), auditor)
		env.RestartOperator()
		expectQuiet(env, "shop")
		Expect(append(env.Events(money), env.Events(shop)...)).NotTo(ContainElement(ContainSubstring("Drift")))

		By("the old ids now belong to others")
		env.Grafana.Wipe()
		Expect(env.Org.CreateTeam("strangers", "")).To(Succeed())
		Expect(env.Org.AddUser("stranger", "stranger@example.com")).To(Equal(auditor.UserID))
		expectGranted(env.Org, editors)
		Expect(env.Org.CreateTeam("payments", "")).To(Succeed())
		expectGranted(env.Org, editors, teamOn(env.Org))
	})

	It("follow a service account by its login", Matrix, func() {
		env := Start(latest)
		const forCI = "permissions: '{items: [{user: sa-1-ci, permission: Edit}]}'"
		env.ExpectReady(env.Apply(money, "uid: money\n"+forCI), `user "sa-1-ci"`)
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+forCI), `user "sa-1-ci"`)
		env.ExpectReady(env.Apply(ciAccount, "{instanceName: main, role: None}"))
		expectGranted(env.Org, standin.Permission{UserID: env.Org.ServiceAccount("sa-1-ci").ID, Permission: 2})
	})

	It("leave nothing open while lookups are refused", Matrix, func() {
		env := Start(latest)
		env.Grafana.Inject(standin.Fault{PathPrefix: "/api/teams", Status: 403, Body: `{"message": "Access denied"}`})
		declare(env, "")
		env.ExpectFailure(money, "Forbidden", "spec.permissions", "Admin role")
		env.ExpectFailure(shop, "Forbidden", "spec.permissions", "Admin role")
		expectGranted(env.Org, editors)
	})

	It("don't keep a release from becoming the last good version while a team is missing", Matrix, func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "First"))
		env.ExpectReady(env.Apply(shop, bySelector))
		env.ExpectFailure(env.Apply(shop, bySelector+byName), "TeamNotFound")
		release(env, genB, JSON("shop", "Second"))
		Eventually(func() string { return env.JSONPath(shop, "{.status.source.name}") }).Should(Equal(genB))
	})
})
