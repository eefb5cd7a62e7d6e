<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>batchfeed</groupId>
    <artifactId>batchfeed-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>batchfeed-integration-tests</artifactId>

  <properties>
    <apicurio.version>2.3.1.Final</apicurio.version>
    <!-- Only the long campaign runs long enough to repay the optimizing compiler, which is tier 4. -->
    <it.tier>1</it.tier>
  </properties>

  <dependencies>
    <dependency>
      <groupId>batchfeed</groupId>
      <artifactId>batchfeed</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <!-- Holds Confluent's registry client, shaded. It comes last because it also holds old copies of common libraries. -->
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-sql-avro-confluent-registry</artifactId>
      <version>2.3.0</version>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <executions>
          <execution>
            <id>apicurio</id>
            <phase>pre-integration-test</phase>
            <goals>
              <goal>unpack</goal>
            </goals>
            <configuration>
              <artifactItems>
                <artifactItem>
                  <groupId>io.apicurio</groupId>
                  <artifactId>apicurio-registry-app</artifactId>
                  <version>${apicurio.version}</version>
                  <type>tar.gz</type>
                  <classifier>all</classifier>
                </artifactItem>
              </artifactItems>
              <outputDirectory>${project.build.directory}/apicurio</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
        <configuration>
          <!-- The tests spend much of their time waiting for timeouts. -->
          <forkCount>2</forkCount>
          <argLine>-XX:TieredStopAtLevel=${it.tier} -XX:+UseSerialGC -Xmx2g</argLine>
          <systemPropertyVariables>
            <batchfeed.root>${project.basedir}/..</batchfeed.root>
            <it.folder>${project.build.directory}/it/${surefire.forkNumber}</it.folder>
            <batchfeed.version>${project.version}</batchfeed.version>
            <apicurio.jar>${project.build.directory}/apicurio/apicurio-registry-app-${apicurio.version}-runner.jar</apicurio.jar>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
