package simulation

import (
	"fmt"
	"strings"
	"time"
)

// heldEntry is what Grafana has of an entry. An integration has no id, and a rule no password.
type heldEntry struct {
	id                int64
	content, password string
}

func (r *provisioningRun) read() map[entryKey]heldEntry {
	held := map[entryKey]heldEntry{}
	for _, d := range r.Org.Datasources() {
		held[entryKey{datasourceEntry, d.Name}] = heldEntry{d.ID, d.URL, d.SecureJSONData["password"]}
	}
	for _, rule := range r.Org.AlertRules() {
		held[entryKey{ruleEntry, rule.UID}] = heldEntry{id: rule.ID, content: fmt.Sprint(rule.Data[0].Model["expr"])}
	}
	point, _ := r.Org.ContactPoint("ops")
	for _, i := range point.Integrations {
		held[entryKey{integrationEntry, i.UID}] = heldEntry{content: fmt.Sprint(i.Settings["url"]), password: fmt.Sprint(i.Settings["password"])}
	}
	return held
}

// checkHarm finds what must not be so at any moment.
func (r *provisioningRun) checkHarm() (problems []string) {
	held := r.read()
	for key, id := range r.kept {
		if is, there := held[key]; !there || is.id != id {
			problems = append(problems, fmt.Sprintf("%v was declared all along with the id %d, and is now %+v", key, id, is))
		}
	}
	for key, is := range held {
		if !r.valid.Has(is.content) {
			problems = append(problems, fmt.Sprintf("%v has %q, which is from no valid file", key, is.content))
		}
	}
	return problems
}

func (r *provisioningRun) checkEntries(entries []entry) (problems []string) {
	held := r.read()
	for _, e := range entries {
		if is := held[e.entryKey]; is.content != e.content() || e.kind != ruleEntry && is.password != r.token {
			problems = append(problems, fmt.Sprintf("%v is %+v, and not %q with %s", e.entryKey, is, e.content(), r.token))
		}
	}
	return problems
}

func (r *provisioningRun) checkReady(want string) []string {
	if !strings.HasPrefix(r.Ready(provisioningSet), want) {
		return []string{"the set should say " + want}
	}
	return nil
}

// differences is for a commit that has no mistake.
func (r *provisioningRun) differences() []string {
	problems, held := r.checkEntries(r.head().entries), r.read()
	for _, e := range r.head().entries {
		delete(held, e.entryKey)
	}
	for key := range held {
		problems = append(problems, fmt.Sprintf("nothing declares %v", key))
	}
	if len(problems) > 0 {
		return problems
	}
	return r.checkReady("True")
}

// await polls until there are no problems, and checks for harm all the while.
func (r *provisioningRun) await(problems func() []string) {
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		found := problems()
		if r.require(r.checkHarm()); len(found) == 0 {
			return
		} else if time.Now().After(deadline) {
			r.require(found)
		}
	}
}

// checkpoint gives any mistakes time to do harm, and mends them. It then waits for all to be as declared, and to stay so with no write.
func (r *provisioningRun) checkpoint(d *dice) {
	r.Grafana.ClearFaults()
	if r.anyBroken() {
		r.say("the mistakes stay for a while")
		unaffected := filter(r.head().entries, func(e entry) bool {
			return e.kind == datasourceEntry && !r.rearranged.Has(e.item()) && !r.head().isBroken(fileFamilies[e.file])
		})
		r.await(func() []string { return append(r.checkEntries(unaffected), r.checkReady("False")...) })
		// A set waits before it deletes a member, and the member before it removes its object.
		time.Sleep(2*provisioningWait + time.Second)
		r.require(r.checkHarm())
	}
	r.mendFiles(d)
	r.await(func() []string {
		if problems := r.differences(); len(problems) > 0 {
			return problems
		}
		r.ResetRequests()
		if time.Sleep(provisioningWait); len(r.Writes()) > 0 {
			return []string{"the operator keeps writing: " + strings.Join(r.Writes(), ", ")}
		}
		return r.differences()
	})
	r.require(findSecrets(r.Env, provisioningSet.Kind, string(datasourceKind), pointKind))

	r.kept = map[entryKey]int64{}
	for key, is := range r.read() {
		r.kept[key] = is.id
	}
	clear(r.rearranged)
	clear(r.left)
	r.say("---- all is as declared")
}
