package state

// Once files a key that no message carries, so that whatever it stands for is
// acted on by one operation only. It reports whether this is that operation.
func (t *Txn) Once(key SendKey) bool {
	first, err := t.Keyed(key)
	t.Fail(err)
	if first != "" || err != nil {
		return false
	}
	t.Write(key.path(), []byte(NewMessageID(t.Now)+"\n"))
	return true
}
