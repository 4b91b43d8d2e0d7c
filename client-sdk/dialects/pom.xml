<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.kiln</groupId>
    <artifactId>kiln-sdk-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>kiln-sdk-dialects</artifactId>
  <description>Builders and views for the dialects that kiln-sdk leaves out.</description>

  <properties>
    <kiln.dialects>others</kiln.dialects>
    <kiln.module>dev.kiln.sdk.dialects</kiln.module>
    <kiln.unpublished>false</kiln.unpublished>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-sdk</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.kiln</groupId>
      <artifactId>kiln-sdk-generator</artifactId>
      <version>${project.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
