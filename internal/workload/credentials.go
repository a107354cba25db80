package workload

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// The keys of the two Secrets. Only the applied one has the last three.
const (
	userKey     = "GF_SECURITY_ADMIN_USER"
	passwordKey = "GF_SECURITY_ADMIN_PASSWORD"
	saltKey     = "salt"
	claimKey    = "claim"
	formerKey   = "former"
)

// Admin is a login. Its JSON is stored.
type Admin struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// AdminIn reads a Secret, which may be nil. A trailing newline is an editor's.
func AdminIn(secret *corev1.Secret) Admin {
	if secret == nil {
		return Admin{}
	}
	return Admin{strings.TrimSpace(string(secret.Data[userKey])), strings.Trim(string(secret.Data[passwordKey]), "\r\n")}
}

// WriteTo puts the login into a Secret.
func (a Admin) WriteTo(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	secret.Data[userKey], secret.Data[passwordKey] = []byte(a.User), []byte(a.Password)
}

func (a Admin) or(other Admin) Admin {
	return Admin{cmp.Or(a.User, other.User), cmp.Or(a.Password, other.Password)}
}

// Credentials are a Grafana's two Secrets. Grafana takes a password from its environment only
// as it creates its database, so changing it later needs the old one, which Applied keeps.
type Credentials struct{ Wanted, Applied *corev1.Secret }

// Salt is random and never changes.
func (c Credentials) Salt() []byte { return c.Applied.Data[saltKey] }

// ClaimInUse names the claim of the pod that serves, or is "". It changes only with a complete
// rollout: until then the old pod answers, and would refuse another claim's login.
func (c Credentials) ClaimInUse(g *api.Grafana, d *appsv1.Deployment) string {
	if c.Applied == nil {
		return MountedClaim(g)
	}
	if Rollout(d) != nil {
		return string(c.Applied.Data[claimKey])
	}
	for _, volume := range d.Spec.Template.Spec.Volumes {
		if volume.Name == dataVolume && volume.PersistentVolumeClaim != nil {
			return volume.PersistentVolumeClaim.ClaimName
		}
	}
	return ""
}

// ClaimIsNew reports whether the applied login is for another claim.
func (c Credentials) ClaimIsNew(claim string) bool {
	return claim != "" && (c.Applied == nil || string(c.Applied.Data[claimKey]) != claim)
}

// Inherited returns the login that another Grafana has applied to a claim, as before a rename.
// The newest Grafana comes first, as it may have changed the password.
func Inherited(claim string, secrets []corev1.Secret) Admin {
	secrets = slices.Clone(secrets)
	slices.SortStableFunc(secrets, func(a, b corev1.Secret) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for i := range secrets {
		if string(secrets[i].Data[claimKey]) == claim {
			return AdminIn(&secrets[i])
		}
		if admin, known := formerLogins(&secrets[i])[claim]; known {
			return admin
		}
	}
	return Admin{}
}

// formerLogins holds, by claim, the login that each had when it was unmounted. No rotation has reached it since.
func formerLogins(applied *corev1.Secret) map[string]Admin {
	var logins map[string]Admin
	if applied == nil || json.Unmarshal(applied.Data[formerKey], &logins) != nil || logins == nil {
		return map[string]Admin{}
	}
	return logins
}

// PlanCredentials returns the Secrets as they should be, and the login that Grafana should have.
// random is called only for what is missing.
func PlanCredentials(g *api.Grafana, in Inputs, live Credentials, inherited Admin, dataKept bool, random func() string) (Credentials, Admin, error) {
	names := NamesOf(g)
	if live.Applied != nil {
		if err := CheckOurs(g, "Secret", live.Applied); err != nil {
			return live, Admin{}, err
		}
	}
	applied, former, claim := inherited.or(AdminIn(live.Applied)), formerLogins(live.Applied), in.Claim
	if live.Applied != nil && OnSQLite(g, in) {
		if last := string(live.Applied.Data[claimKey]); last != "" && last != claim {
			former[last] = AdminIn(live.Applied)
		}
		applied = former[claim].or(applied)
	}
	delete(former, claim)
	wanted := in.Admin.or(Admin{in.Config["security"]["admin_user"], in.Config["security"]["admin_password"]}).or(AdminIn(live.Wanted))
	if wanted.Password == "" && live.Wanted != nil {
		return live, Admin{}, fault.New(api.ReasonKeyNotFound, "Secret %s has no %s", names.Credentials, passwordKey)
	}
	// A pod that starts empty takes the login from its environment, which Grafana expands like the ini.
	if expansion.MatchString(wanted.User) || expansion.MatchString(wanted.Password) {
		return live, Admin{}, fault.New(api.ReasonInvalidContent, "Secret %s has a ${...} in the login, which Grafana would expand; choose another", names.Credentials)
	}
	if wanted = wanted.or(applied).or(Admin{User: "admin"}); wanted.Password == "" {
		wanted.Password = random()
	}

	// Only the generated claim is ever deleted with g.
	onOtherClaim := slices.ContainsFunc(slices.AppendSeq([]string{claim}, maps.Keys(former)), func(name string) bool { return name != "" && name != names.Claim })
	keep := dataKept || onOtherClaim || !OnSQLite(g, in) || hasOwnDataVolume(g)
	prepare := func(secret *corev1.Secret, name string, admin Admin) *corev1.Secret {
		// Once kept, they stay kept: a claim that the spec used to name may still be there.
		owned := !keep && (secret == nil || OwnedBy(g, secret) || DeletesClaim(g))
		secret = cmp.Or(secret.DeepCopy(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: name, Labels: Labels(g)}})
		SetOwned(g, secret, owned)
		if AdminIn(secret) != admin {
			admin.WriteTo(secret)
		}
		return secret
	}
	next := Credentials{Wanted: live.Wanted, Applied: prepare(live.Applied, names.Applied, applied.or(wanted))}
	if !referencesCredentials(g) && (live.Wanted == nil || CheckOurs(g, "Secret", live.Wanted) == nil) {
		// What comes from the user's Secret is copied only once Grafana has it, so that removing the reference changes nothing.
		kept := wanted
		if in.Admin.User != "" {
			kept.User = AdminIn(next.Applied).User
		}
		if in.Admin.Password != "" {
			kept.Password = AdminIn(next.Applied).Password
		}
		next.Wanted = prepare(live.Wanted, names.Credentials, kept)
	}
	if len(next.Salt()) == 0 {
		next.Applied.Data[saltKey] = []byte(random())
	}
	if delete(next.Applied.Data, claimKey); claim != "" {
		next.Applied.Data[claimKey] = []byte(claim)
	}
	if delete(next.Applied.Data, formerKey); len(former) > 0 {
		next.Applied.Data[formerKey] = encode(former)
	}
	return next, wanted, nil
}

// hasOwnDataVolume reports whether an override puts the data on something that may outlive the pod.
func hasOwnDataVolume(g *api.Grafana) bool {
	return slices.ContainsFunc(overriddenPod(g).Volumes, func(volume corev1.Volume) bool {
		return volume.Name == dataVolume && volume.EmptyDir == nil && (!DeletesClaim(g) ||
			volume.PersistentVolumeClaim == nil || volume.PersistentVolumeClaim.ClaimName != NamesOf(g).Claim)
	})
}
