package conversion

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// loginPart names the environment variable, config setting and spec field for the admin's user name or password.
type loginPart struct{ variable, setting, field string }

var (
	userPart     = loginPart{"GF_SECURITY_ADMIN_USER", "config.security.admin_user", "adminUser"}
	passwordPart = loginPart{"GF_SECURITY_ADMIN_PASSWORD", "config.security.admin_password", "adminPassword"}
	loginParts   = []loginPart{userPart, passwordPart}

	// These match a value that is nothing but a variable reference, in the syntax of Kubernetes and of Grafana.
	kubernetesVariable = regexp.MustCompile(`^\$\(([^()]+)\)$`)
	grafanaVariable    = regexp.MustCompile(`^\$(?:__env)?\{(\w+)\}$`)
)

func credentialsOf(grafana string) string { return grafana + "-admin-credentials" }

// grafanaContainer returns the override of Grafana's container, or nil.
func (c *converter) grafanaContainer() tree { return named(c.spec, podPath+".containers", "grafana") }

// keepLogin moves the admin login out of the container's environment, where the operator cannot read it. ownLogin
// means that the old operator created no admin Secret. If it did, that Secret took precedence over envFrom.
func (c *converter) keepLogin(ownLogin bool) {
	for _, part := range loginParts {
		_, earlier := findVariable(children(c.grafanaContainer(), "env"), part.variable)
		variable := takeNamed(c.grafanaContainer(), "env", part.variable)
		fromFile := takeNamed(c.grafanaContainer(), "env", part.variable+"__FILE")
		if variable != nil || fromFile != nil {
			c.drop(part.setting, "the container's "+part.variable+" took precedence")
		}
		switch {
		case variable != nil:
			c.keepVariable(part, variable, earlier, ownLogin)
		case fromFile != nil:
			c.askForLogin(part)
		case ownLogin:
			c.keepEnvFrom(part, part.variable)
		}
		c.keepExpansion(part)
	}
	c.dropLoginEnvFrom()
}

// dropOverriddenLogin removes login variables that had no effect, because v4 added those of its own Secret after them.
func (c *converter) dropOverriddenLogin() {
	for _, part := range loginParts {
		if takeNamed(c.grafanaContainer(), "env", part.variable) != nil {
			c.note("%s in spec.deployment.env is not carried over: without skipCreateAdminAccount it had no effect", part.variable)
		}
	}
}

func (c *converter) askForLogin(part loginPart) {
	c.note("before you apply it, set spec.%s to the Secret and key that hold the admin's %s", part.field, part.variable)
}

// findVariable returns the env entry with this name, or nil. It also returns the entries before it, which are the
// only ones that its value can refer to.
func findVariable(env []tree, name string) (variable tree, earlier []tree) {
	i := slices.IndexFunc(env, func(entry tree) bool { return text(entry, "name") == name })
	if i < 0 {
		return nil, nil
	}
	return env[i], env[:i]
}

// keepVariable carries over an entry of env that holds a part of the login.
func (c *converter) keepVariable(part loginPart, variable tree, earlier []tree, ownLogin bool) {
	generated := credentialsOf(text(c.object, "metadata.name"))
	ref, fromMap := child(variable, "valueFrom.secretKeyRef"), child(variable, "valueFrom.configMapKeyRef")
	name, key := cmp.Or(text(ref, "name"), generated), text(ref, "key")
	value := text(variable, "value")
	switch match := kubernetesVariable.FindStringSubmatch(value); {
	case match != nil:
		c.keepReference(part, match[1], earlier)
	case strings.Contains(strings.ReplaceAll(value, "$$", ""), "$("):
		c.askForLogin(part) // Kubernetes built the value from other variables
	case !blank(variable["value"]):
		// Kubernetes reads $$ as $.
		set(c.spec, part.setting, mapStrings(variable["value"], strings.NewReplacer("$$", "$").Replace))
	case ref != nil && !ownLogin && name == generated && key == part.variable:
		// The operator reads <name>-admin-credentials without a reference.
	case ref != nil:
		set(c.spec, part.field, tree{"name": name, "key": key})
		if ref["optional"] == true {
			c.note("the key %s of the Secret %s is no longer optional; remove spec.%s if it does not exist", key, name, part.field)
		}
	default:
		value := c.dataOf("ConfigMap", text(fromMap, "name"))[text(fromMap, "key")]
		if set(c.spec, part.setting, value); blank(value) {
			c.askForLogin(part)
		}
	}
}

// keepReference carries over a part of the login that is the value of another variable, from env or else from envFrom.
func (c *converter) keepReference(part loginPart, name string, env []tree) {
	if variable, earlier := findVariable(env, name); variable != nil {
		c.keepVariable(part, variable, earlier, true)
		c.noteRestart(text(variable, "valueFrom.secretKeyRef.name"))
	} else {
		c.keepEnvFrom(part, name)
	}
}

// keepExpansion replaces a login setting that refers to a variable, because Grafana expanded it and the operator cannot.
func (c *converter) keepExpansion(part loginPart) {
	if match := grafanaVariable.FindStringSubmatch(text(c.spec, part.setting)); match != nil {
		take(c.spec, part.setting)
		c.keepReference(part, match[1], children(c.grafanaContainer(), "env"))
	}
	setting := text(c.spec, part.setting)
	if strings.Contains(setting, "${") || strings.Contains(setting, "$__") {
		c.drop(part.setting, "the operator can't expand it; set spec."+part.field+" to the Secret and key that hold it")
	}
}

// keepEnvFrom looks for the variable with a part of the login in envFrom, where the last source that has a variable wins.
func (c *converter) keepEnvFrom(part loginPart, variable string) {
	// unknown holds references to the sources that are not in the input and so may have the variable. A reference
	// to a ConfigMap has an empty name.
	var unknown []tree
	for _, from := range slices.Backward(children(c.grafanaContainer(), "envFrom")) {
		key, fits := strings.CutPrefix(variable, text(from, "prefix"))
		secret := text(from, "secretRef.name")
		data := c.dataOf("Secret", secret)
		if secret == "" {
			data = c.dataOf("ConfigMap", text(from, "configMapRef.name"))
		}
		if fits && data == nil {
			unknown = append(unknown, tree{"name": secret, "key": key})
		}
		if !fits || data[key] == nil {
			continue
		}
		c.drop(part.setting, "the container's "+variable+" took precedence")
		if secret != "" {
			set(c.spec, part.field, tree{"name": secret, "key": key})
			if len(unknown) > 0 {
				c.note("spec.%s names the Secret %s; if a later source in envFrom also sets %s, which took precedence, name that Secret and key", part.field, secret, variable)
			}
			return
		}
		// A ConfigMap's value is probably only a default, so it is used only if no later source can have replaced it.
		if len(unknown) == 0 {
			set(c.spec, part.setting, data[key])
			return
		}
		break
	}

	secrets := slices.DeleteFunc(slices.Clone(unknown), func(ref tree) bool { return blank(ref["name"]) })
	switch inConfig := !blank(get(c.spec, part.setting)); {
	case inConfig && len(unknown) > 0:
		c.note("spec.%s is used; if envFrom also sets %s, which took precedence, set spec.%s to that Secret and key", part.setting, variable, part.field)
	case inConfig:
	case len(secrets) == 1:
		set(c.spec, part.field, secrets[0])
		c.note("spec.%s names the Secret %s, which is not in the input; check that it has the key %s", part.field, secrets[0]["name"], secrets[0]["key"])
	case len(unknown) == 0 && c.usesKubeAuth(): // the operator signs in without the login
	// An unset user name needs no note, because both Hashboard and Grafana default to admin.
	case len(unknown) > 0 || part == passwordPart || variable != part.variable:
		c.askForLogin(part)
	}
}

// dropLoginEnvFrom removes envFrom sources that held only the login, because a password change would otherwise
// restart the pod.
func (c *converter) dropLoginEnvFrom() {
	container := c.grafanaContainer()
	sources := list(container, "envFrom")
	kept := slices.DeleteFunc(slices.Clone(sources), func(source any) bool {
		from, _ := source.(tree)
		secret := text(from, "secretRef.name")
		if secret == "" || !slices.ContainsFunc(loginParts, func(part loginPart) bool { return text(c.spec, part.field+".name") == secret }) {
			return false
		}
		data := c.dataOf("Secret", secret)
		if data == nil || slices.ContainsFunc(keys(data), func(key string) bool {
			return !slices.ContainsFunc(loginParts, func(part loginPart) bool { return part.variable == text(from, "prefix")+key })
		}) {
			c.noteRestart(secret)
			return false
		}
		return true
	})
	if len(kept) < len(sources) {
		delete(container, "envFrom")
		add(container, "envFrom", kept...)
	}
}

func (c *converter) noteRestart(secret string) {
	if secret != "" {
		c.note("the container still reads the Secret %s, so a new password in it restarts the pod; remove that entry if it was only for the login", secret)
	}
}

// dataOf returns the data of a ConfigMap or Secret in this object's namespace, or nil if the input lacks it. A
// Secret's values are not decoded.
func (c *converter) dataOf(kind, name string) tree {
	found := c.all.find("v1", kind, func(o *Object) bool {
		return o.name() == name && (o.namespace() == c.from.namespace() || o.namespace() == "" || c.from.namespace() == "")
	})
	if len(found) != 1 {
		return nil
	}
	data := tree{}
	maps.Copy(data, child(found[0].value, "data"))
	maps.Copy(data, child(found[0].value, "stringData"))
	return data
}
