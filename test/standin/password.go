package standin

const minPasswordLength = 4

func (st *store) putPassword(c *call) (any, error) {
	var command struct{ OldPassword, NewPassword string }
	switch err := c.bind(&command); {
	case err != nil:
		return nil, err
	case c.user.serviceAccount:
		return nil, errForbidden
	case command.OldPassword != st.accounts.password:
		return nil, badRequest("Invalid old password")
	case len(command.NewPassword) < minPasswordLength:
		return nil, badRequest("New password is too short")
	}
	st.accounts.password = command.NewPassword
	return messageBody{Message: "User password changed"}, nil
}

// CurrentPassword returns the password that AdminUser has now.
func (s *Server) CurrentPassword() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accounts.password
}
