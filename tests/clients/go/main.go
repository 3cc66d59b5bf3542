// Looks up rows, prepared and as text, and prints them. See tests/test_clients.py.
package main

import (
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/go-sql-driver/mysql"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func show(rows *sql.Rows, err error) {
	for must(rows, err).Next() {
		var name, value string
		must(0, rows.Scan(&name, &value))
		fmt.Printf("%s\t%s\n", name, value)
	}
	must(0, rows.Err())
}

func main() {
	const lookup = "SELECT name, body FROM items WHERE id = "
	db := must(sql.Open("mysql", os.Args[1]))
	db.SetMaxOpenConns(1)
	prepared := must(db.Prepare(lookup + "?"))
	for id := 0; id < 20; id++ {
		transaction := must(db.Begin())
		must(transaction.Exec("UPDATE items SET visits = visits + 1 WHERE id = ?", id))
		must(0, transaction.Commit())
		show(prepared.Query(id))
		show(db.Query(fmt.Sprint(lookup, id)))
	}
	show(db.Query(os.Args[2]))
}
