package standin

import (
	"slices"
	"time"
)

// ServiceAccounts returns copies of the service accounts, in the order they were made.
func (o *Org) ServiceAccounts() (all []ServiceAccount) {
	st, done := o.open()
	defer done()
	for _, account := range st.serviceAccounts {
		copied := *account
		copied.Tokens = slices.Clone(account.Tokens)
		all = append(all, copied)
	}
	return all
}

// ServiceAccount returns the account that has a login, such as sa-1-ci, or the zero value.
func (o *Org) ServiceAccount(login string) ServiceAccount {
	all := o.ServiceAccounts()
	if i := slices.IndexFunc(all, func(a ServiceAccount) bool { return a.Login == login }); i >= 0 {
		return all[i]
	}
	return ServiceAccount{}
}

// AddServiceAccount makes a service account, and returns its id.
func (o *Org) AddServiceAccount(name, role string) (int64, error) {
	st, done := o.open()
	defer done()
	account, err := st.createServiceAccount(name, role, false)
	if err != nil {
		return 0, err
	}
	return account.ID, nil
}

// EditServiceAccount changes an account or its tokens.
func (o *Org) EditServiceAccount(id int64, edit func(*ServiceAccount)) error {
	st, done := o.open()
	defer done()
	account, err := st.findServiceAccount(id)
	if err == nil {
		edit(account)
	}
	return err
}

// DeleteServiceAccount deletes an account and its tokens.
func (o *Org) DeleteServiceAccount(id int64) error {
	st, done := o.open()
	defer done()
	account, err := st.findServiceAccount(id)
	st.dropServiceAccount(account)
	return err
}

// AddAccountToken makes a token. With a lifetime of 0 it never expires.
func (o *Org) AddAccountToken(id int64, name string, lifetime time.Duration) (AccountToken, error) {
	st, done := o.open()
	defer done()
	account, err := st.findServiceAccount(id)
	if err != nil {
		return AccountToken{}, err
	}
	return st.createToken(account, name, int64(lifetime/time.Second))
}
