<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-sdk-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-embedded-shaded</artifactId>
  <description>The embedded Kiln for kiln-sdk-shaded.</description>

  <properties>
    <kiln.module>dev.kiln.embedded.shaded</kiln.module>
    <kiln.unpublished>false</kiln.unpublished>
    <kiln.undocumented>true</kiln.undocumented>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-sdk-shaded</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-embedded</artifactId>
      <version>${project.version}</version>
      <scope>runtime</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-engine</artifactId>
      <version>${project.version}</version>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- Otherwise a second build would shade the jar of the first. -->
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <forceCreation>true</forceCreation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <configuration>
          <artifactSet>
            <includes>
              <include>dev.kiln:kiln-engine</include>
              <include>dev.kiln:kiln-protocol</include>
              <include>dev.kiln:kiln-catalog</include>
              <include>io.grpc:grpc-inprocess</include>
              <include>com.google.protobuf:protobuf-java-util</include>
              <include>com.github.ben-manes.caffeine:*</include>
            </includes>
          </artifactSet>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
