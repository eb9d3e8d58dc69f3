package main

import "syscall/js"

// offered has the file or code that the player last gave to the page.
var offered = make(chan []byte, 1)

var offer = js.FuncOf(func(_ js.Value, args []js.Value) any {
	data := make([]byte, args[0].Length())
	js.CopyBytesToGo(data, args[0])
	select {
	case offered <- data:
	default: // a callback must not wait
	}
	return nil
})

// transfer opens the dialog of index.html, in which the player can download or copy
// the backup, or upload or paste another. A canvas can do none of those.
func transfer(b backup) (news string, err error) {
	file := js.Global().Get("Uint8Array").New(len(b.file))
	js.CopyBytesToJS(file, b.file)
	js.Global().Call("showTransfer", b.fileName, file, b.code, offer)
	return "Keep a backup somewhere safe, or bring one in.", nil
}

func offeredSave() ([]byte, bool) {
	select {
	case data := <-offered:
		return data, true
	default:
		return nil, false
	}
}

// mayBeEvicted reports whether the browser feels free to erase the saves.
func mayBeEvicted() bool {
	storage := js.Global().Get("navigator").Get("storage")
	if !storage.Truthy() {
		return true // a page that is not served over HTTPS cannot ask
	}
	answer := make(chan bool, 1)
	hear := js.FuncOf(func(_ js.Value, args []js.Value) any {
		answer <- args[0].Equal(js.ValueOf(true))
		return nil
	})
	defer hear.Release()
	storage.Call("persisted").Call("then", hear, hear)
	return !<-answer
}
