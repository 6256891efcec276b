package sample.routes;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.springframework.context.annotation.Bean;

/** Three connection pools, each of another size. Only DBCP's has no thread, and only that one is a bean. */
public class Pools {
    private static final String URL = "jdbc:h2:mem:routes";

    /** Its cleaner's thread refers to it only weakly. */
    private final org.apache.tomcat.jdbc.pool.DataSource tomcat = new org.apache.tomcat.jdbc.pool.DataSource();

    @Bean
    DataSource dbcp() throws SQLException {
        HikariDataSource hikari = new HikariDataSource();
        hikari.setJdbcUrl(URL);
        hikari.setMaximumPoolSize(3);
        tomcat.setDriverClassName("org.h2.Driver");
        tomcat.setUrl(URL);
        tomcat.setMaxActive(105);
        BasicDataSource dbcp = new BasicDataSource();
        dbcp.setUrl(URL);
        dbcp.setMaxTotal(7);
        for (DataSource pool : new DataSource[] {hikari, tomcat, dbcp}) {
            pool.getConnection().close();
        }
        return dbcp;
    }
}
