import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Looks up rows, prepared and as text, and prints them. See tests/test_clients.py. */
public class Lookups {
  static void show(ResultSet rows) throws SQLException {
    while (rows.next()) System.out.println(rows.getString(1) + "\t" + rows.getString(2));
  }

  public static void main(String[] arguments) throws SQLException {
    var lookup = "SELECT name, body FROM items WHERE id = ";
    try (var connection = DriverManager.getConnection(arguments[0])) {
      var prepared = connection.prepareStatement(lookup + "?");
      var update = connection.prepareStatement("UPDATE items SET visits = visits + 1 WHERE id = ?");
      var text = connection.createStatement();
      for (int id = 0; id < 20; id++) {
        connection.setAutoCommit(false);
        update.setInt(1, id);
        update.executeUpdate();
        connection.commit();
        connection.setAutoCommit(true);
        prepared.setInt(1, id);
        show(prepared.executeQuery());
        show(text.executeQuery(lookup + id));
      }
      show(text.executeQuery(arguments[1]));
    }
  }
}
