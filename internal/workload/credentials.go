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

// The keys of the two admin Secrets. Only <name>-admin-applied has the last three.
const (
	userKey     = "GF_SECURITY_ADMIN_USER"
	passwordKey = "GF_SECURITY_ADMIN_PASSWORD"
	saltKey     = "salt"
	pvcKey      = "claim"
	formerKey   = "former"
)

// Admin is the login of Grafana's admin. Its JSON form is stored in <name>-admin-applied.
type Admin struct {
	User     string `json:"user"`
	Password string `json:"password"`
}

// AdminIn returns the login in a Secret, which may be nil. It strips the newline that editors append.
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

// withoutBOM drops the byte order mark that some editors add. The applied login keeps one, since Grafana then has it too.
func (a Admin) withoutBOM() Admin {
	return Admin{strings.TrimPrefix(a.User, "\uFEFF"), strings.TrimPrefix(a.Password, "\uFEFF")}
}

func (a Admin) or(other Admin) Admin {
	return Admin{cmp.Or(a.User, other.User), cmp.Or(a.Password, other.Password)}
}

// Credentials are a Grafana's two admin Secrets. Grafana reads the password from its environment only when it
// creates its database. A later change goes through the API and needs the current password, which Applied holds.
type Credentials struct{ Wanted, Applied *corev1.Secret }

// Salt returns the random key of the pod's inputs digest. It never changes.
func (c Credentials) Salt() []byte { return c.Applied.Data[saltKey] }

// PVCInUse returns the name of the PVC that the serving pod mounts, or "". The result changes only when a rollout
// is complete. Until then the old pod answers, and it would refuse the login of another PVC's database.
func (c Credentials) PVCInUse(g *api.Grafana, d *appsv1.Deployment) string {
	if c.Applied == nil {
		return MountedPVC(g)
	}
	if CheckRollout(d) != nil {
		return string(c.Applied.Data[pvcKey])
	}
	for _, volume := range d.Spec.Template.Spec.Volumes {
		if volume.Name == dataVolume && volume.PersistentVolumeClaim != nil {
			return volume.PersistentVolumeClaim.ClaimName
		}
	}
	return ""
}

// PVCIsNew reports whether the applied login is missing or belongs to another PVC.
func (c Credentials) PVCIsNew(pvc string) bool {
	return pvc != "" && (c.Applied == nil || string(c.Applied.Data[pvcKey]) != pvc)
}

// InheritedAdmin returns the login that another Grafana resource has applied to a PVC, for example before a rename. The
// newest Secret wins, because its Grafana may have changed the password.
func InheritedAdmin(pvc string, secrets []corev1.Secret) Admin {
	secrets = slices.Clone(secrets)
	slices.SortStableFunc(secrets, func(a, b corev1.Secret) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for i := range secrets {
		if string(secrets[i].Data[pvcKey]) == pvc {
			return AdminIn(&secrets[i])
		}
		if admin, known := formerLogins(&secrets[i])[pvc]; known {
			return admin
		}
	}
	return Admin{}
}

// formerLogins returns, by PVC name, the login that each earlier PVC had when it was unmounted. Its database has
// missed any password change since.
func formerLogins(applied *corev1.Secret) map[string]Admin {
	var logins map[string]Admin
	if applied == nil || json.Unmarshal(applied.Data[formerKey], &logins) != nil || logins == nil {
		return map[string]Admin{}
	}
	return logins
}

// PlanCredentials returns the desired Secrets, and the login that Grafana should have. It calls random only to
// generate a missing password or salt.
func PlanCredentials(g *api.Grafana, in Inputs, live Credentials, inherited Admin, dataKept bool, random func() string) (Credentials, Admin, error) {
	names := NamesOf(g)
	if live.Applied != nil {
		if err := CheckOwned(g, "Secret", live.Applied); err != nil {
			return live, Admin{}, err
		}
	}
	applied, former, pvc := inherited.or(AdminIn(live.Applied)), formerLogins(live.Applied), in.PVC
	if live.Applied != nil && OnSQLite(g, in) {
		if last := string(live.Applied.Data[pvcKey]); last != "" && last != pvc {
			former[last] = AdminIn(live.Applied)
		}
		applied = former[pvc].or(applied)
	}
	delete(former, pvc)
	wanted := in.Admin.or(Admin{in.Config["security"]["admin_user"], in.Config["security"]["admin_password"]}).or(AdminIn(live.Wanted).withoutBOM())
	if wanted.Password == "" && live.Wanted != nil {
		return live, Admin{}, fault.New(api.ReasonKeyNotFound, "Secret %s has no %s; add that key, or give the Secret another name if it is not for the admin's login", names.Credentials, passwordKey)
	}
	// A pod with no database takes the login from its environment, where Grafana expands ${...} as in grafana.ini.
	if expansion.MatchString(wanted.User) || expansion.MatchString(wanted.Password) {
		return live, Admin{}, fault.New(api.ReasonInvalidContent, "Secret %s has a ${...} in the login, which Grafana would expand; choose another", names.Credentials)
	}
	if wanted = wanted.or(applied).or(Admin{User: "admin"}); wanted.Password == "" {
		wanted.Password = random()
	}

	// The Secrets must last as long as the database. Only the generated PVC is ever deleted with g.
	onOtherPVC := slices.ContainsFunc(slices.AppendSeq([]string{pvc}, maps.Keys(former)), func(name string) bool { return name != "" && name != names.PVC })
	keep := dataKept || onOtherPVC || !OnSQLite(g, in) || hasOwnDataVolume(g)
	prepare := func(secret *corev1.Secret, name string, admin Admin) *corev1.Secret {
		// A retained Secret stays retained, because a PVC that the spec used to name may still exist.
		owned := !keep && (secret == nil || OwnedBy(g, secret) || DeletesPVC(g))
		secret = cmp.Or(secret.DeepCopy(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: g.Namespace, Name: name, Labels: Labels(g)}})
		SetOwned(g, secret, owned)
		if AdminIn(secret) != admin {
			admin.WriteTo(secret)
		}
		return secret
	}
	next := Credentials{Wanted: live.Wanted, Applied: prepare(live.Applied, names.Applied, applied.or(wanted))}
	if !referencesCredentials(g) && (live.Wanted == nil || CheckOwned(g, "Secret", live.Wanted) == nil) {
		// A value from the user's Secret is copied only after Grafana has accepted it, so that removing the
		// reference leaves the login as it is.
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
	if delete(next.Applied.Data, pvcKey); pvc != "" {
		next.Applied.Data[pvcKey] = []byte(pvc)
	}
	if delete(next.Applied.Data, formerKey); len(former) > 0 {
		next.Applied.Data[formerKey] = encode(former)
	}
	return next, wanted, nil
}

// hasOwnDataVolume reports whether spec.deployment puts the data on a volume that may outlive g.
func hasOwnDataVolume(g *api.Grafana) bool {
	return slices.ContainsFunc(overriddenPod(g).Volumes, func(volume corev1.Volume) bool {
		return volume.Name == dataVolume && volume.EmptyDir == nil && (!DeletesPVC(g) ||
			volume.PersistentVolumeClaim == nil || volume.PersistentVolumeClaim.ClaimName != NamesOf(g).PVC)
	})
}
