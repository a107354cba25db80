package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

type serviceAccountBody struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	Login      string `json:"login"`
	OrgID      int64  `json:"orgId"`
	IsDisabled bool   `json:"isDisabled"`
	Role       string `json:"role"`
	Tokens     int    `json:"tokens"`
	// Created is only in the reply about one stored account.
	Created time.Time `json:"createdAt,omitzero"`
}

func (st *store) describeAccount(a *ServiceAccount) serviceAccountBody {
	return serviceAccountBody{ID: a.ID, Name: a.Name, Login: a.Login, OrgID: st.org, IsDisabled: a.IsDisabled, Role: a.Role, Tokens: len(a.Tokens)}
}

// managingAccounts refuses callers below Admin, as every route of service accounts does.
func managingAccounts(handle handler) handler {
	return func(st *store, c *call) (any, error) {
		if caller, _ := st.findServiceAccount(c.user.id); c.user.viewer || caller != nil && caller.Role != "Admin" {
			return nil, errForbidden
		}
		return handle(st, c)
	}
}

// onAccount looks up the account in the path.
func onAccount(handle func(*store, *call, *ServiceAccount) (any, error)) handler {
	return managingAccounts(func(st *store, c *call) (any, error) {
		id, err := strconv.ParseInt(c.params["id"], 10, 64)
		if err != nil {
			return nil, badRequest("Service Account ID is invalid")
		}
		account, err := st.findServiceAccount(id)
		if err != nil {
			return nil, err
		}
		return handle(st, c, account)
	})
}

func (st *store) searchServiceAccounts(c *call) (any, error) {
	query, found := strings.ToLower(c.query.Get("query")), []serviceAccountBody{}
	for _, a := range st.serviceAccounts {
		if strings.Contains(strings.ToLower(a.Name), query) || strings.Contains(a.Login, query) {
			found = append(found, st.describeAccount(a))
		}
	}
	slices.SortFunc(found, func(a, b serviceAccountBody) int { return cmp.Compare(a.Login, b.Login) })
	size, number := c.number("perpage", 1000), c.number("page", 1)
	return map[string]any{"totalCount": len(found), "serviceAccounts": page(found, size, number), "page": number, "perPage": size}, nil
}

type serviceAccountForm struct {
	Name, Role *string
	IsDisabled *bool
}

func (st *store) postServiceAccount(c *call) (any, error) {
	form := serviceAccountForm{Name: new(""), Role: new("Viewer"), IsDisabled: new(false)}
	if c.bind(&form) != nil || form.Name == nil || *form.Name == "" || form.Role == nil || form.IsDisabled == nil {
		return nil, errBadRequestData
	}
	account, err := st.createServiceAccount(*form.Name, *form.Role, *form.IsDisabled)
	if err != nil {
		return nil, err
	}
	return reply{code: http.StatusCreated, value: st.describeAccount(account)}, nil
}

func (st *store) getServiceAccount(_ *call, account *ServiceAccount) (any, error) {
	body := st.describeAccount(account)
	body.Created = account.Created
	return body, nil
}

func (st *store) patchServiceAccount(c *call, account *ServiceAccount) (any, error) {
	var form serviceAccountForm
	if err := c.bind(&form); err != nil {
		return nil, err
	}
	if form.Role != nil && !isAccountRole(*form.Role) {
		return nil, errAccountRole
	}
	account.Name, account.Role = *cmp.Or(form.Name, &account.Name), *cmp.Or(form.Role, &account.Role)
	account.IsDisabled = *cmp.Or(form.IsDisabled, &account.IsDisabled)
	body, err := st.getServiceAccount(c, account)
	return map[string]any{"message": "Service account updated", "id": account.ID, "name": account.Name, "serviceaccount": body}, err
}

func (st *store) deleteServiceAccount(_ *call, account *ServiceAccount) (any, error) {
	st.dropServiceAccount(account)
	return messageBody{Message: "Service account deleted"}, nil
}

// listTokens does not check that the account exists.
func (st *store) listTokens(c *call) (any, error) {
	id, _ := strconv.ParseInt(c.params["id"], 10, 64)
	account, _ := st.findServiceAccount(id)
	listed := []map[string]any{}
	for _, t := range cmp.Or(account, &ServiceAccount{}).Tokens {
		item := map[string]any{"id": t.ID, "name": t.Name, "created": t.Created, "expiration": nil, "hasExpired": t.HasExpired(), "isRevoked": t.Revoked}
		if !t.Expires.IsZero() {
			item["expiration"] = t.Expires
		}
		listed = append(listed, item)
	}
	return listed, nil
}

func (st *store) postToken(c *call, account *ServiceAccount) (any, error) {
	var form struct {
		Name          string
		SecondsToLive int64
	}
	if c.bind(&form) != nil || form.Name == "" {
		return nil, errBadRequestData
	}
	switch longest, lifetime := st.opts.MaxTokenLifetime, time.Duration(form.SecondsToLive)*time.Second; {
	case longest != 0 && lifetime == 0:
		return nil, badRequest("Number of seconds before expiration should be set")
	case longest != 0 && lifetime > longest:
		return nil, badRequest("Number of seconds before expiration is greater than the global limit")
	}
	token, err := st.createToken(account, form.Name, form.SecondsToLive)
	return map[string]any{"id": token.ID, "name": token.Name, "key": token.Key}, err
}

func (st *store) deleteToken(c *call, account *ServiceAccount) (any, error) {
	i := slices.IndexFunc(account.Tokens, func(t AccountToken) bool { return strconv.FormatInt(t.ID, 10) == c.params["tokenId"] })
	if i < 0 {
		return nil, errTokenNotFound
	}
	account.Tokens = slices.Delete(account.Tokens, i, i+1)
	return messageBody{Message: "Service account token deleted"}, nil
}

// getSignedInUser gives a service account no id, as newer releases do.
func (st *store) getSignedInUser(c *call) (any, error) {
	if c.user.id == 0 {
		return nil, errAnonymous
	}
	id := c.user.id
	if c.user.serviceAccount {
		id = 0
	}
	return map[string]any{"id": id, "login": c.user.login, "orgId": c.user.org}, nil
}
